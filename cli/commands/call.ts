import { randomUUID } from 'node:crypto'
import { text } from 'node:stream/consumers'
import type { Envelope } from '../../shared/router/envelope.ts'
import { CommandError } from '../command-error.ts'
import { printable, printJson } from '../print.ts'
import { agentOf, withTarget } from '../target.ts'

interface Options {
  key?: string
  caller?: string
  user?: string
  session?: string
  json?: boolean
}

export async function call(tool: string, json: string | undefined, options: Options): Promise<void> {
  const body = json === '-' ? await text(process.stdin) : json
  const named = {
    'idempotency-key': options.key ?? randomUUID(),
    'pertool-user': options.user,
    'pertool-session': options.session,
  }

  const envelope = await withTarget(process.cwd(), async ({ url, callers, keyOf }) => {
    const headers = new Headers({ authorization: `Bearer ${await keyOf(options.caller ?? agentOf(callers))}` })
    for (const [name, value] of Object.entries(named)) {
      if (value && /\p{Cc}/u.test(value))
        throw new CommandError(`${JSON.stringify(value)} holds a control character`, 2)
      if (value) headers.set(name, Buffer.from(value).toString('latin1'))
    }
    const response = await fetch(`${url}/tools/${encodeURIComponent(tool)}`, { method: 'POST', headers, body })
    return (await response.json()) as Envelope
  })

  if (options.json) printJson(envelope)
  else if (envelope.status === 'succeeded') printJson(envelope.output)
  else if (envelope.error) console.error(`${envelope.error.code}: ${printable(envelope.error.message)}`)
  else
    console.error(`The call is ${envelope.status ?? 'not answered'}: ${envelope.call_id ?? JSON.stringify(envelope)}`)
  if (!options.json && envelope.replayed) console.error('(replayed: the tool did not run again)')
  if (envelope.error || !envelope.status) process.exitCode = 1
}
