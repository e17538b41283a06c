// What a function's process runs in place of Lambda's runtime client: `bootstrap.js <bundle>`.
import { pathToFileURL } from 'node:url'

export interface Request {
  readonly payload: string
  readonly deadline: number
}

export type Reply = { readonly ready: true } | { readonly payload: string; readonly failed?: true }

const reply = (message: Reply): void => void process.send?.(message)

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
