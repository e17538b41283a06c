import { randomUUID } from 'node:crypto'
import { type Failure, failed, type Outcome, rejected, type Success, unknown } from '../call/outcome.ts'
import type { Conflict, Entry, Ledger } from '../ledger/ledger.ts'
import { abandon, begin, finish, isOwnedBy, retake } from '../ledger/lifecycle.ts'
import { outcomeOf } from '../ledger/record.ts'
import { leaseMs } from '../limits.ts'
import { logAs } from '../log/current.ts'
import { needsRecord } from '../manifest.ts'
import { identify } from './identify.ts'
import type { Call, Handler, Middleware } from './middleware.ts'

const CONFLICTS: Record<Conflict, string> = {
  key_taken: 'Someone else has already asked for this action, so it was not done again',
  key_reused: 'This action was already asked for with other arguments, so nothing was done with these',
}

/** Lets one delivery of a call run, records its result before answering, and answers the others from the record. */
export const idempotency: Middleware = async (call, next) => {
  const ledger = ledgerFor(call)
  if (!ledger) return next(call)
  const claim = await identify(call)
  if ('error' in claim) return claim

  const now = ledger.now()
  const attempt = { owner: randomUUID(), leaseEndsAt: now + leaseMs(call.tool.timeoutSeconds) }
  const entry = await ledger.claim(claim, begin(claim.facts, attempt, now), (released) =>
    retake(released, call.deliveryId, attempt, now),
  )
  if (typeof entry === 'string') return rejected(entry, CONFLICTS[entry])
  if (!isOwnedBy(entry.record, attempt.owner) || entry.record.state.name !== 'running') return answer(entry, call)

  const { id } = entry.record
  const logger = logAs(call.tool.name, id)
  try {
    const result = (await next({ ...call, id, logger })) as Success | Failure
    const recorded = await ledger.update(entry, (record, at) => finish(record, attempt.owner, result, at))
    return outcomeOf(recorded.record)
  } catch (error) {
    logger.error('The tool ran, but its result could not be recorded', error)
    const cause = `${call.tool.name} ran, but its result could not be recorded`
    return { ...(call.tool.effect === 'write' ? unknown(cause) : failed('crashed', cause)), callId: id }
  }
}

/** The answer that this very request already has, if any. */
export async function earlierAnswer(call: Call): Promise<Outcome | undefined> {
  const entry = await recall(call)
  return entry && answer(entry, call)
}

/** The router saw this delivery's process die, so there is no need to wait for its lease to end. */
export const inquest: Handler = async (call) => {
  const entry = await recall(call)
  if (!entry) return failed('crashed', `${call.tool.name} stopped before it did anything`)
  const ended = await ledgerFor(call)?.update(entry, (record, now) =>
    record.deliveryId === call.deliveryId ? abandon(record, now) : record,
  )
  return answer(ended ?? entry, call)
}

async function recall(call: Call): Promise<Entry | undefined> {
  const ledger = ledgerFor(call)
  const claim = ledger && (await identify(call))
  return !claim || 'error' in claim ? undefined : ledger.recall(claim)
}

function ledgerFor({ tool, requestKey, services }: Call): Ledger | undefined {
  if (!needsRecord(tool, requestKey)) return undefined
  if (!services.ledger) throw new Error(`${tool.name} was built without a ledger`)
  return services.ledger
}

const answer = ({ record }: Entry, call: Call): Outcome => ({
  ...outcomeOf(record),
  replayed: record.deliveryId !== call.deliveryId,
})
