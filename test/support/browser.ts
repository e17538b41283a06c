import { existsSync } from 'node:fs'
import { delimiter, join } from 'node:path'
import { chromium } from 'playwright-core'
import { expect, onTestFinished } from 'vitest'
import { atEnd } from './project.ts'

function findChromium() {
  const names = ['chromium', 'chromium-browser', 'google-chrome']
  const onPath = process.env.PATH.split(delimiter).flatMap((folder) => names.map((name) => join(folder, name)))
  const found = process.env.CHROMIUM ?? onPath.find((path) => existsSync(path))
  if (!found) throw new Error('There is no chromium on the PATH. Install it, or set CHROMIUM to a browser.')
  return found
}

/** Gives the function that opens a page. A test fails if its page throws, or asks any other origin for anything. */
export async function startBrowser() {
  const browser = await chromium.launch({ executablePath: findChromium(), args: ['--disable-gpu', '--disable-quic'] })
  atEnd(() => browser.close())
  return async (url, options) => {
    const permissions = ['clipboard-read', 'clipboard-write']
    const context = await browser.newContext({
      locale: 'en-GB',
      viewport: { width: 1280, height: 800 },
      permissions,
      ...options,
    })
    const page = await context.newPage()
    const faults = []
    page.on('pageerror', (error) => faults.push(error.message))
    page.on('console', (message) => /Content Security Policy/.test(message.text()) && faults.push(message.text()))
    page.on(
      'request',
      (request) =>
        new URL(request.url()).origin === new URL(url).origin || options?.mayLeave || faults.push(request.url()),
    )
    onTestFinished(async () => {
      await context.close()
      expect(faults).toEqual([])
    })
    await page.goto(String(url))
    return page
  }
}
