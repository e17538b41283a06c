import type { ToolCall } from '../call/call.ts'
import { isPassingFault, rejected } from '../call/outcome.ts'
import { pauseAfter } from '../ledger/attention.ts'
import type { Errand, Task } from '../ledger/errands.ts'
import { outcomeOf } from '../ledger/outcome.ts'
import type { Row } from '../ledger/rows.ts'
import { createLogger } from '../log/logger.ts'
import type { Answer } from '../model/answer.ts'
import { builtInNamed, READ_RESULT } from '../model/contract.ts'
import { type Outpost, type Pending, PLATFORMS } from '../platforms/platforms.ts'
import { FinalError, PassingError } from '../platforms/request.ts'
import type { Backend } from '../router/backend.ts'
import { callForModel, hasEnded, makeFinal, tellModel } from '../router/calling.ts'
import type { Catalogue } from '../router/catalogue.ts'
import { redactor } from '../secrets/redactor.ts'
import { inBatches } from './batches.ts'

const GIVE_UP_MS = 3 * 24 * 60 * 60_000
/** Each outlasts what is done under it, so that two sweepers don't do the same thing at once. */
const LEASE_MS = { poll: 15_000, run: 60_000, post: 90_000 }
/** With less time left than this, no errand is begun. It is still due on the next round. */
const RESERVE_MS = LEASE_MS.run + LEASE_MS.post

export interface Courier extends Backend, Outpost {
  readonly catalogue: Catalogue
}

type AnswerTask = Extract<Task, { kind: 'answer' }>

/** Does the errands that are due, or only those that wait for this call. */
export async function runErrands(courier: Courier, callId?: string): Promise<void> {
  await inBatches(courier.errands.list('open'), async ({ id, place, dueAt }) => {
    if (callId ? place === callId : dueAt <= courier.errands.now()) await runErrand(courier, id)
  })
}

export async function runErrand(courier: Courier, id: string): Promise<void> {
  try {
    const row = await courier.errands.read(id)
    if (row?.value.state === 'open' && row.value.dueAt <= courier.errands.now()) await work(courier, row)
  } catch (error) {
    createLogger({}).error(`The errand ${id} could not be worked on`, error)
  }
}

async function work(courier: Courier, row: Row<Errand>): Promise<void> {
  if (courier.timeLeft() < RESERVE_MS) return
  const { task } = row.value
  const next = await (task.kind === 'poll' ? poll(courier, row, task.stirredAt) : answer(courier, row, task))
  await Promise.all(next.map((each) => runErrand(courier, each.value.id)))
}

const lease = (
  { errands }: Courier,
  row: Row<Errand>,
  ms: number,
  change?: Partial<Errand>,
): Promise<Row<Errand> | undefined> => errands.change(row, { ...change, dueAt: errands.now() + ms })

/** Gives the errands that it has made. */
async function poll(courier: Courier, row: Row<Errand>, stirredAt: number): Promise<Row<Errand>[]> {
  const { errands, manifest } = courier
  const { platform, sessionId } = row.value
  const held = await lease(courier, row, LEASE_MS.poll)
  if (!held) return []
  try {
    const name = manifest.platforms[platform]?.caller
    if (!name) throw new Error(`platforms['${platform}'] is no longer set`)
    const { calls = [], watchMs = 0 } = (await (await PLATFORMS[platform]()).pending?.(sessionId, courier)) ?? {}
    const caller = { name, scopes: manifest.callers[name]?.scopes ?? [] }
    // A session may have tools of someone else's, who will answer them.
    const ours = calls.filter(({ call }) => builtInNamed(call.tool) ?? courier.catalogue.named(call.tool))
    const added = await note(courier, row.value, caller, ours)

    const now = errands.now()
    const task = { kind: 'poll', stirredAt: added.length > 0 ? now : stirredAt } as const
    const quietMs = now - task.stirredAt
    await errands.change(held, {
      task,
      failure: undefined,
      state: quietMs < watchMs ? 'open' : 'done',
      dueAt: now + pauseAfter(quietMs),
    })
    return added
  } catch (error) {
    return fail(courier, held, error)
  }
}

async function answer(courier: Courier, row: Row<Errand>, task: AnswerTask): Promise<Row<Errand>[]> {
  const { platform, sessionId, isPosting } = row.value
  const { post, pending, lostReplyAdvice } = await PLATFORMS[platform]()
  if (isPosting && lostReplyAdvice)
    return fail(courier, row, new FinalError(`The sweeper stopped while it posted the answer. ${lostReplyAdvice}`))

  const ready = task.answer ? { row, answer: task.answer, callId: task.callId } : await obtain(courier, row, task)
  // The answer is recorded before it is posted, so that a second try runs nothing, not even a read.
  const held =
    ready &&
    (await lease(courier, ready.row, LEASE_MS.post, {
      task: { ...task, answer: ready.answer, callId: ready.callId },
      isPosting: true,
    }))
  if (!held) return []
  let next: Pending[]
  try {
    next = (await post?.(held.value, task.to, ready.answer, courier)) ?? []
  } catch (error) {
    return fail(courier, held, error)
  }
  const added = await note(courier, held.value, task.call.caller, next)
  await courier.errands.change(held, {
    state: 'done',
    failure: undefined,
    isPosting: undefined,
    task: { ...(held.value.task as AnswerTask), answer: undefined },
  })
  // The agent goes on now, however long it has waited, and the webhook for its next call may never come.
  if (pending) await runErrand(courier, await courier.errands.watch(platform, sessionId))
  return added
}

/** The call's answer, if it has one by now. */
async function obtain(
  courier: Courier,
  row: Row<Errand>,
  task: AnswerTask,
): Promise<{ row: Row<Errand>; answer: Answer; callId?: string } | undefined> {
  const { call } = task
  // The call that read_result waits for is not its own, and its answer is a page of that one's.
  const callId = call.tool === READ_RESULT.name ? undefined : task.callId
  const held = callId ? row : await lease(courier, row, LEASE_MS.run)
  if (!held) return undefined
  const record = callId ? (await courier.ledger.read(callId))?.record : undefined
  const stored = record ? outcomeOf(record) : rejected('unknown_call', 'The record of this call has expired')
  const { catalogue } = courier
  const outcome = await (callId ? makeFinal(courier, catalogue, stored) : callForModel(courier, catalogue, call, 5000))
  if (hasEnded(outcome))
    return { row: held, callId: outcome.callId, answer: await tellModel(courier, catalogue, call, outcome) }

  // It is looked at again on every round: from now on by its id, unless it met a passing fault and has none.
  if (!callId)
    await lease(courier, held, 0, {
      task: { ...task, callId: isPassingFault(outcome) ? undefined : outcome.callId },
    })
  return undefined
}

async function note(
  { errands }: Courier,
  { platform, sessionId }: Errand,
  caller: ToolCall['caller'],
  calls: Pending[],
): Promise<Row<Errand>[]> {
  const rows = await Promise.all(calls.map(({ call, to }) => errands.add(platform, { ...call, caller, sessionId }, to)))
  return rows.filter((row) => row !== undefined)
}

async function fail({ errands }: Courier, row: Row<Errand>, error: unknown): Promise<[]> {
  const now = errands.now()
  const { id, platform, failure: { since = now, count = 0 } = {} } = row.value
  const { message: text, cause } = error as Error
  const message = redactor.text(cause ? `${text} (${cause})` : text).slice(0, 1000)
  const isGivenUp = error instanceof FinalError || now - since > GIVE_UP_MS
  createLogger({}).warn(`A request to ${platform} failed, and ${isGivenUp ? 'is given up' : 'will be tried again'}`, {
    errand: id,
    cause: message,
  })
  await errands.change(row, {
    state: isGivenUp ? 'undelivered' : 'open',
    dueAt: now + Math.max(pauseAfter(now - since), error instanceof PassingError ? error.retryAfterMs : 0),
    failure: { since, count: count + 1, message },
    isPosting: undefined,
  })
  return []
}
