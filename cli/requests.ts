import { setTimeout as sleep } from 'node:timers/promises'
import type { Envelope } from '../shared/router/envelope.ts'
import { CommandError } from './command-error.ts'
import type { Where } from './deployment.ts'
import { printable, printJson } from './print.ts'
import type { Target } from './target.ts'

export type Send = <Reply = Envelope>(method: 'GET' | 'POST', path: string, body?: string) => Promise<Reply>

export async function senderTo(
  target: Target,
  caller: string,
  { key, user, session }: { key?: string; user?: string; session?: string } = {},
): Promise<Send> {
  const headers = new Headers({ authorization: `Bearer ${await target.keyOf(caller)}` })
  for (const [name, value] of Object.entries({
    'idempotency-key': key,
    'pertool-user': user,
    'pertool-session': session,
  })) {
    if (value && /\p{Cc}/u.test(value)) throw new CommandError(`${JSON.stringify(value)} holds a control character`, 2)
    if (value) headers.set(name, Buffer.from(value).toString('latin1'))
  }
  return async <Reply>(method: string, path: string, body?: string): Promise<Reply> => {
    const response = await fetch(target.url + path, { method, headers, body }).catch((error: Error) => {
      throw new CommandError(`${target.url} gave no answer: ${error.cause ?? error.message}`)
    })
    const reply = (await response.json().catch(() => ({}))) as Record<string, unknown>
    if (!response.ok && !reply.status)
      throw new CommandError(`${target.url} answered ${response.status} ${reply.message ?? ''}`)
    return reply as Reply
  }
}

/** Follows a call while it runs. That also keeps alive a stack that was started for this command alone. */
export async function untilEnded(send: Send, first: Envelope): Promise<Envelope> {
  let envelope = first
  while (envelope.status === 'running') {
    await sleep(500)
    envelope = { ...(await send('GET', `/calls/${envelope.call_id}`)), replayed: first.replayed }
  }
  return envelope
}

/** Prints how a call stands. It is a failure of the command if the call has an error, other than `expected`. */
export function report(envelope: Envelope, options: { json?: boolean } & Where, expected?: string): void {
  const { status, call_id, error } = envelope
  if (error && error.code !== expected) process.exitCode = 1
  if (options.json) return printJson(envelope)

  if (status === 'succeeded') printJson(envelope.output)
  else if (error) console.error(`${error.code}: ${printable(error.message)}`)
  if (status === 'suspended') printJson(envelope.suspended)
  const next = { awaiting_approval: 'approve', suspended: 'resume', outcome_unknown: 'resolve' }[status as string]
  const where = (['stage', 'stack'] as const)
    .map((flag) => (options[flag] ? ` --${flag} ${options[flag]}` : ''))
    .join('')
  if (next && call_id) console.error(`The call is ${status}. To go on: pertool calls ${next} ${call_id}${where}`)
  if (envelope.replayed) console.error('(replayed: the tool did not run again)')
}
