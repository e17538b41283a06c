// A call's whole life, as pure functions from one record to the next. Each gives back the record that it was given
// when it has nothing to change. docs/guarantees.md draws the states.
import { type Failure, failed, type Success, unknown } from '../call/outcome.ts'
import type { Attempt, CallFacts, CallRecord, State } from './record.ts'

const DAY_MS = 24 * 60 * 60_000
const DEFAULT_RETENTION_DAYS = 30
const MAX_HISTORY = 100

export function begin(facts: CallFacts, attempt: Attempt, now: number): CallRecord {
  const state: State = { name: 'running' }
  return { ...facts, state, attempt, version: 1, createdAt: now, history: [{ state: state.name, at: now }] }
}

export const isOwnedBy = (record: CallRecord, owner: string): boolean => record.attempt?.owner === owner

/** An owner may be late, but only while nobody else has taken or settled the call. */
export function finish(record: CallRecord, owner: string, result: Success | Failure, now: number): CallRecord {
  if (!isOwnedBy(record, owner) || isSettled(record)) return record
  return enter(record, stateAfter(record, result), now)
}

/** The attempt ended without a word: its process died, or its lease ran out. */
export function abandon(record: CallRecord, now: number): CallRecord {
  if (record.state.name !== 'running') return record
  return enter(record, stateAfter(record, failed('crashed', `${record.tool} stopped before it reported a result`)), now)
}

export function retake(record: CallRecord, deliveryId: string, attempt: Attempt, now: number): CallRecord {
  if (record.state.name !== 'released') return record
  return enter({ ...record, deliveryId, attempt }, { name: 'running' }, now)
}

/** A new request has taken the business key, so this call can never run again. */
export function supersede(record: CallRecord, now: number): CallRecord {
  const { state } = record
  if (state.name !== 'released') return record
  return enter(record, { ...state, name: 'failed', error: { ...state.error, retryable: false } }, now)
}

/** What time alone has done to a stored record. Every reader applies it, so no state waits for a process to note it. */
export function asOf(record: CallRecord, now: number): CallRecord | undefined {
  const leaseEndsAt = record.attempt?.leaseEndsAt ?? Infinity
  const current = now >= leaseEndsAt ? abandon(record, leaseEndsAt) : record
  return current.expiresAt !== undefined && now >= current.expiresAt ? undefined : current
}

export const isSettled = ({ state }: CallRecord): boolean => state.name === 'succeeded' || state.name === 'failed'

export const freesKey = ({ state, hasBusinessKey }: CallRecord): boolean =>
  hasBusinessKey && 'freesKey' in state && state.freesKey

export const retentionMs = ({ retentionDays = DEFAULT_RETENTION_DAYS }: CallFacts): number => retentionDays * DAY_MS

function stateAfter({ effect }: CallRecord, result: Success | Failure): State {
  if (result.status === 'succeeded')
    return { name: 'succeeded', output: result.output, modelOutput: result.modelOutput }
  const { error } = result
  switch (error.code) {
    case 'tool_error':
      return { name: error.retryable ? 'released' : 'failed', error, freesKey: !result.keepsKey }
    case 'invalid_output':
      return { name: 'failed', error, freesKey: effect !== 'write' }
    default:
      if (effect === 'write') return { name: 'unknown', error: unknown(error.message).error }
      return { name: 'released', error, freesKey: false }
  }
}

function enter(record: CallRecord, state: State, now: number): CallRecord {
  const history = [...record.history, { state: state.name, at: now }].slice(-MAX_HISTORY)
  const next = { ...record, state, history, version: record.version + 1 }
  return { ...next, expiresAt: expiryOf(next, now) }
}

function expiryOf(record: CallRecord, now: number): number | undefined {
  if (!isSettled(record) && record.state.name !== 'released') return undefined
  const holdsKey = record.hasBusinessKey && isSettled(record) && !freesKey(record)
  return holdsKey && record.retentionDays === undefined ? undefined : now + retentionMs(record)
}
