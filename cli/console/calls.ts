import { parseCallId } from '../../shared/call/identity.ts'
import type { CallDetails, Envelope } from '../../shared/router/envelope.ts'
import { bodyOf, get, listAll, loginName } from '../target/operator.ts'
import { type Send, senderTo } from '../target/requests.ts'
import { operatorOf, operatorsOf, type Target } from '../target/target.ts'
import { CommandError } from '../terminal/command-error.ts'
import type { CallStory, Decision, Inbox, LogEntry } from './api.ts'
import { entryOf } from './journal.ts'
import type { Subject } from './subject.ts'

const MAX_INBOX_CALLS = 100
const MAX_LOG_LINES = 500
const HOUR_MS = 60 * 60_000

const asOperator = (target: Target, name = operatorOf(target.callers)): Promise<Send> =>
  senderTo(target, name, { user: loginName() })

/** Another operator than the call's maker if there is one, since no caller may approve or reject its own call. */
function deciderOf({ callers }: Target, { action, maker }: Decision): string {
  const decider = operatorsOf(callers).find((name) => name !== maker) ?? operatorOf(callers)
  if (decider !== maker || (action !== 'approve' && action !== 'reject')) return decider
  throw new CommandError(
    `${maker} made this call, so it cannot ${action} it, and it is the only operator. Add another to callers in pertool.config.ts.`,
  )
}

export async function inboxOf(target: Target): Promise<Inbox> {
  const calls = await listAll(await asOperator(target), '', MAX_INBOX_CALLS + 1)
  return { calls: calls.slice(0, MAX_INBOX_CALLS), hasMore: calls.length > MAX_INBOX_CALLS }
}

export async function decide(target: Target, decision: Decision): Promise<Partial<Envelope>> {
  const { action, id, version, reason, json } = decision
  const send = await asOperator(target, deciderOf(target, decision))
  if (action === 'retry' || action === 'dismiss') return send('POST', `/deliveries/${id}/${action}`)
  const post = (route: string, body?: string): Promise<Envelope> =>
    send('POST', `/calls/${id}/${route}?version=${version}`, body)
  if (action === 'resume') return post(action, json?.trim() || '{}')
  if (action === 'succeeded') return post('resolve', bodyOf(reason, action, json?.trim() || undefined))
  return action === 'not_executed' ? post('resolve', bodyOf(reason, action)) : post(action, bodyOf(reason))
}

/** `key` is a recent call's, or any call's id. As much is told as can be found. */
export async function storyOf(subject: Subject, key: string): Promise<CallStory> {
  const { recent, logs } = subject.journal?.find(key) ?? {}
  const [callId = ''] = key.split('~')
  if (!recent && key.startsWith('~'))
    throw new CommandError('That call left no record, and is no longer among the recent ones. Choose another.')
  if (!recent && !parseCallId(callId))
    throw new CommandError(`There is no call ${key}. Give the whole call_id of an answer.`)

  let problem: string | undefined
  const noted = (error: unknown): undefined => {
    if (!(error instanceof CommandError)) throw error
    problem ??= error.message
  }
  const details = recent?.hasRecord === false ? undefined : await detailsOf(subject, callId).catch(noted)
  const lines = logs ?? (await logsOf(subject, callId, details).catch(noted)) ?? []
  return { callId, recent, details, logs: lines, problem }
}

const detailsOf = async ({ target }: Subject, callId: string): Promise<CallDetails> =>
  get(await asOperator(target()), `/calls/${callId}`)

async function logsOf({ deployment, project }: Subject, callId: string, details?: CallDetails): Promise<LogEntry[]> {
  const tool = project().manifest.tools.find(({ name }) => name === parseCallId(callId)?.tool)
  const beganAt = details?.history[0] ? Date.parse(details.history[0].at) : Date.now()
  const entries: LogEntry[] = []
  for await (const line of tool ? deployment.logs(tool, { since: beganAt - HOUR_MS, callId }) : [])
    if (entries.push(entryOf(line)) === MAX_LOG_LINES) break
  return entries
}
