// What a function's process runs in place of Lambda's runtime client: `bootstrap.js <bundle>`.
import type { ChildProcess } from 'node:child_process'
import { subscribe } from 'node:diagnostics_channel'
import { pathToFileURL } from 'node:url'

const MAX_PAYLOAD_BYTES = 6 * 1024 * 1024

export interface Request {
  readonly payload: string
  readonly deadline: number
}

export type Reply = { readonly ready: true } | { readonly payload: string; readonly failed?: true }

/** A process that the function has started, or seen end. It may lead a group of its own, so it is reported. */
export type Offspring = { readonly pid: number; readonly isAlive: boolean }

const reply = (message: Reply | Offspring): void => void process.send?.(message)

subscribe('child_process', (message) => {
  const child = (message as { process: ChildProcess }).process
  child.once('spawn', () => reply({ pid: child.pid as number, isAlive: true }))
  child.once('exit', () => reply({ pid: child.pid as number, isAlive: false }))
})

const { handler } = await import(pathToFileURL(process.argv[2] ?? '').href)

process.on('message', async ({ payload, deadline }: Request) => {
  try {
    const result = await handler(JSON.parse(payload), { getRemainingTimeInMillis: () => deadline - Date.now() })
    const text = JSON.stringify(result ?? null)
    if (Buffer.byteLength(text) > MAX_PAYLOAD_BYTES) throw new RangeError("The result is over Lambda's limit of 6 MB")
    reply({ payload: text })
  } catch (error) {
    console.error(error)
    reply({ payload: JSON.stringify({ errorMessage: String(error) }), failed: true })
  }
})
process.on('disconnect', () => process.exit())
reply({ ready: true })
