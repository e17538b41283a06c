import { failed, type Outcome, rejected, unknown } from '../call/outcome.ts'
import { randomUUID } from '../crypto.ts'
import type { Conflict, Entry, Ledger } from '../ledger/ledger.ts'
import { begin, mourn, retake } from '../ledger/lifecycle.ts'
import { type Attempt, type CallRecord, outcomeOf } from '../ledger/record.ts'
import { leaseMs } from '../limits.ts'
import { isLong, needsRecord } from '../manifest.ts'
import { holdsLease, OwnAttempt } from './attempt.ts'
import { identify } from './identify.ts'
import type { Call, Handler, Middleware } from './middleware.ts'

const CONFLICTS: Record<Conflict, string> = {
  key_taken: 'Someone else has already asked for this action, so it was not done again',
  key_reused: 'This action was already asked for with other arguments, so nothing was done with these',
}

/** Lets one delivery of a call run, or wait for its turn to, and answers the others from the record. */
export const idempotency: Middleware = async (call, next) => {
  const { tool, approvalMs } = call
  // A read that needs no approval now may still have been held, or refused, when its request first came.
  if (approvalMs === undefined && !needsRecord(tool, call.requestKey)) return (await earlierAnswer(call)) ?? next(call)
  const claim = await identify(call)
  if ('error' in claim) return claim

  const ledger = ledgerOf(call)
  const now = ledger.now()
  const attempt = attemptBy(call, now)
  const admission = {
    attempt,
    isLong: isLong(tool),
    approvalExpiresAt: approvalMs && now + approvalMs,
    input: claim.facts.input,
  }
  let written = begin(claim.facts, admission, now)
  const again = (released: CallRecord, isNewRequest: boolean): CallRecord => {
    written = retake(released, admission, isNewRequest, now)
    return written
  }
  const entry = await ledger.claim(claim, written, again).catch((error: unknown) => {
    // The write may have landed, and what is queued gets run by the sweeper, whatever this request is told.
    if (written.state.name !== 'queued' || tool.effect !== 'write') throw error
    call.logger.error('The call may or may not have been queued', error)
    return { ...unknown(`The ledger did not confirm that ${tool.name} was queued`), callId: written.id }
  })
  if (typeof entry === 'object' && 'error' in entry) return entry
  if (typeof entry === 'string') return rejected(entry, CONFLICTS[entry])
  return holdsLease(entry, attempt.owner)
    ? new OwnAttempt(ledger, entry, attempt.owner).run(call, next)
    : answer(entry, call)
}

/** The answer that this very request already has, if any. */
export async function earlierAnswer(call: Call): Promise<Outcome | undefined> {
  const entry = await recall(call)
  return entry && answer(entry, call)
}

export const inquest: Handler = async (call) => {
  const entry = await recall(call)
  const { name, effect, businessKey } = call.tool
  // A key function that reads a clock or the store may have put the record under another key.
  if (!entry && effect === 'write' && businessKey === true)
    return unknown(`${name} stopped, and has no record under its key`)
  if (!entry) return failed('crashed', `${name} stopped before it did anything`)
  return answer(await ledgerOf(call).update(entry, (record, now) => mourn(record, call.deliveryId, now)), call)
}

async function recall(call: Call): Promise<Entry | undefined> {
  const { tool, requestKey } = call
  const mayHaveRecord = needsRecord(tool, requestKey) || (tool.requireApproval && requestKey !== undefined)
  const claim = mayHaveRecord && (await identify(call))
  return !claim || 'error' in claim ? undefined : ledgerOf(call).recall(claim)
}

export function ledgerOf({ tool, services }: Pick<Call, 'tool' | 'services'>): Ledger {
  if (!services.ledger) throw new Error(`${tool.name} was built without a ledger`)
  return services.ledger
}

export const attemptBy = ({ tool, deliveryId }: Call, now: number): Attempt => ({
  owner: randomUUID(),
  leaseEndsAt: now + leaseMs(tool.timeoutSeconds),
  deliveryId,
})

const answer = ({ record }: Entry, call: Call): Outcome => ({
  ...outcomeOf(record),
  replayed: record.deliveryId !== call.deliveryId,
})
