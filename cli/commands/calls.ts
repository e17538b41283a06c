import type { CallPage } from '../../shared/router/calls.ts'
import type { CallDetails } from '../../shared/router/envelope.ts'
import type { ACTIONS } from '../../shared/router/routes.ts'
import type { Where } from '../target/deployment.ts'
import { bodyOf, get, listAll, loginName } from '../target/operator.ts'
import { report, type Send, senderTo, untilEnded } from '../target/requests.ts'
import { operatorOf, withTarget } from '../target/target.ts'
import { CommandError } from '../terminal/command-error.ts'
import { printable, printJson, table } from '../terminal/print.ts'

interface Options extends Where {
  caller?: string
  json?: boolean
  user?: string
  status?: string
  version?: string
  reason?: string
}

/** The error that a call has when the decision has done what it should. */
const INTENDED: Record<string, string> = { reject: 'denied', cancel: 'cancelled', not_executed: 'crashed' }

const asOperator = <Result>(options: Options, use: (send: Send) => Promise<Result>): Promise<Result> =>
  withTarget(process.cwd(), options, async (target) =>
    use(await senderTo(target, options.caller ?? operatorOf(target.callers), { user: options.user })),
  )

export async function list(options: Options): Promise<void> {
  const calls = await asOperator(options, (send) => listAll(send, options.status))
  if (options.json) return printJson(calls)
  const rows = calls.map((call) => [
    call.delivery?.id ?? call.call_id ?? '',
    `v${call.version}`,
    call.delivery ? 'undelivered' : call.status,
    (call.delivery
      ? `${call.tool} to ${call.delivery.platform}: ${call.delivery.error}`
      : JSON.stringify(call.input)
    ).replace(/(?<=^.{80}).+/, '…'),
  ])
  console.log(table(rows) || (options.status ? `No call is ${options.status}.` : 'No call needs a person.'))
}

export async function show(id: string, options: Options): Promise<void> {
  printCall(await asOperator(options, (send) => get(send, `/calls/${encodeURIComponent(id)}`)), options)
}

export async function find(tool: string, key: string, options: Options): Promise<void> {
  const { calls } = await asOperator(options, (send) =>
    get<CallPage>(send, `/calls?${new URLSearchParams({ tool, key })}`),
  )
  if (calls[0]) return printCall(calls[0], options)
  throw new CommandError(
    `The ledger has no call of ${tool} with the key ${key}: there was none, or its record has expired.`,
  )
}

export async function decide(
  action: (typeof ACTIONS)[number],
  id: string,
  options: Options,
  args: (string | undefined)[],
): Promise<void> {
  const body = action === 'resume' ? args[0] : bodyOf(options.reason, ...(action === 'resolve' ? args : []))
  await asOperator({ user: loginName(), ...options }, async (send) => {
    const path = `/calls/${encodeURIComponent(id)}`
    const version = options.version ?? presentVersion(await get<CallDetails>(send, path), action)
    const decided = await send('POST', `${path}/${action}?${new URLSearchParams({ version })}`, body)
    const envelope = action === 'cancel' ? decided : await untilEnded(send, decided, options)
    report(envelope, options, INTENDED[action === 'resolve' ? (args[0] ?? '') : action])
    if (!options.json && envelope.status === 'running')
      console.error('The tool has been told, and has not stopped yet.')
  })
}

export async function decideDelivery(action: 'retry' | 'dismiss', id: string, options: Options): Promise<void> {
  const reply = await asOperator(options, (send) => send('POST', `/deliveries/${encodeURIComponent(id)}/${action}`))
  if (reply.error) throw new CommandError(`${reply.error.code}: ${printable(reply.error.message)}`)
  if (options.json) printJson(reply)
  else console.log(action === 'retry' ? 'It will be posted again.' : 'It is off the list.')
}

/** If the call has had such a decision before, this may be that command again, and must not land on a later state. */
function presentVersion({ version, decisions }: CallDetails, action: string): string {
  if (action === 'cancel' || !decisions.some((decision) => decision.action === action)) return String(version)
  throw new CommandError(
    `This call has had a ${action} before. Look at it with calls show, and if you mean another, add --version ${version}.`,
    2,
  )
}

function printCall(call: CallDetails, options: Options): void {
  if (options.json) return printJson(call)
  const json = (value: unknown): string | undefined => JSON.stringify(value)
  const facts = {
    call: call.call_id,
    status: `${call.status}, version ${call.version}`,
    from: [call.caller, call.user, call.session_id].filter(Boolean).join(', '),
    input: json(call.input),
    output: json(call.output),
    asks: json(call.suspended),
    error: call.error && `${call.error.code}: ${call.error.message}`,
    steps: json(call.steps),
    expires: call.expires_at,
  }
  const events = [
    ...call.decisions.map(({ at, action, caller, user, reason }) => [
      at,
      `${action} by ${caller}${user ? ` (${user})` : ''}${reason ? `: ${reason}` : ''}`,
    ]),
    ...call.history.map(({ at, state }) => [at, state]),
  ].sort(([a = ''], [b = '']) => a.localeCompare(b))
  console.log(
    `${table(Object.entries(facts).flatMap(([name, value]) => (value ? [[name, value]] : [])))}\n\n${table(events)}`,
  )
}
