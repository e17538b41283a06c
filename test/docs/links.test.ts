import { existsSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { expect, test } from 'vitest'
import { REPO } from '../support/project.ts'
import { pages } from './pages.ts'

const links = pages.flatMap(({ page, prose }) =>
  [...prose.matchAll(/\]\((?!https?:)([^)#]*)(?:#([^)]*))?\)/g)].map(([, path, anchor]) => ({
    page,
    target: path ? join(dirname(page), path) : page,
    anchor,
  })),
)

/** As GitHub makes them of headings. */
const anchorsOf = (target) =>
  [...(pages.find(({ page }) => page === target)?.prose ?? '').matchAll(/^#+ (.*)/gm)].map(([, heading]) =>
    heading
      .toLowerCase()
      .replace(/[^\p{L}\p{N} _-]/gu, '')
      .replaceAll(' ', '-'),
  )

test('every link leads to a file', () => {
  expect(links.filter(({ target }) => !existsSync(join(REPO, target)))).toEqual([])
})

test('every anchor leads to a heading', () => {
  expect(links.filter(({ target, anchor }) => anchor && !anchorsOf(target).includes(anchor))).toEqual([])
})

test('the README links to every page, and its translation links back', () => {
  const from = (source) => links.filter(({ page }) => page === source).map(({ target }) => target)
  expect(['README.md', ...from('README.md')]).toEqual(expect.arrayContaining(pages.map(({ page }) => page)))
  expect(from('README.zh-CN.md')).toContain('README.md')
})
