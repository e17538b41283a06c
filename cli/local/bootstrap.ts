// What a function's process runs in place of Lambda's runtime client: `bootstrap.js <bundle>`.
import type { ChildProcess } from 'node:child_process'
import { subscribe } from 'node:diagnostics_channel'
import { pathToFileURL } from 'node:url'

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
    reply({ payload: JSON.stringify(result ?? null) })
  } catch (error) {
    console.error(error)
    reply({ payload: JSON.stringify({ errorMessage: String(error) }), failed: true })
  }
})
process.on('disconnect', () => process.exit())
reply({ ready: true })
