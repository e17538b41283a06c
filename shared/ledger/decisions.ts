import { type Failure, type Outcome, rejected } from '../call/outcome.ts'
import type { Entry, Ledger } from './ledger.ts'
import { decide, type Ruling } from './lifecycle.ts'
import { type CallRecord, type Decider, outcomeOf } from './record.ts'

/** Gives the call after the decision, or `wrong_state` if that came too late, too early or twice. */
export async function applyRuling(ledger: Ledger, entry: Entry, ruling: Ruling, decider: Decider): Promise<Outcome> {
  const hasLanded = (record: CallRecord): boolean => record.decisions?.some(({ id }) => id === decider.id) ?? false
  const { record } = await ledger.update(entry, (current, now) =>
    hasLanded(current) ? current : decide(current, ruling, decider, now),
  )
  return hasLanded(record) ? outcomeOf(record) : wrongState(record, ruling.action)
}

export function wrongState(
  record: CallRecord,
  action: Ruling['action'],
): Failure & Pick<Outcome, 'callId' | 'version'> {
  const { callId, version, ...outcome } = outcomeOf(record)
  const state = 'error' in outcome && outcome.status === 'failed' ? `failed (${outcome.error.code})` : outcome.status
  return {
    ...rejected('wrong_state', `Could not ${action}: the call is ${state}, at version ${version}`),
    callId,
    version,
  }
}
