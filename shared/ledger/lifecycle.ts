// A call's whole life, as pure functions from one record to the next. Each gives back the record that it was given
// when it does not apply. docs/guarantees.md draws the states.
import { type Failure, failed, type Result, type Success, unknown } from '../call/outcome.ts'
import { isSame } from '../json/digest.ts'
import type { Json } from '../json/json.ts'
import type { Attempt, CallFacts, CallRecord, Decider, Decision, State, Step } from './record.ts'

const DAY_MS = 24 * 60 * 60_000
const DEFAULT_RETENTION_DAYS = 30
const MAX_HISTORY = 100

// ── What a request does ──

/** How a call may start: held for approval, queued for a worker, or run by this attempt. */
export interface Admission {
  readonly attempt: Attempt
  /** Set if it needs approval. */
  readonly approvalExpiresAt?: number
  readonly isLong: boolean
  /** What this attempt would run with. */
  readonly input: Json
}

export function begin(facts: CallFacts, admission: Admission, now: number): CallRecord {
  return admit({ ...facts, state: { name: 'queued' }, version: 0, createdAt: now, history: [] }, admission, now)
}

/** A duplicate of a released call. An approval holds for the requests that it was given to, and for no new one. */
export function retake(record: CallRecord, admission: Admission, isNewRequest: boolean, now: number): CallRecord {
  if (record.state.name !== 'released') return record
  const isApproved = record.isApproved && !(isNewRequest && admission.approvalExpiresAt !== undefined)
  return admit({ ...record, isApproved, deliveryId: admission.attempt.deliveryId }, admission, now)
}

function admit(record: CallRecord, { attempt, approvalExpiresAt, isLong, input }: Admission, now: number): CallRecord {
  const unowned = { ...record, attempt: undefined }
  if (approvalExpiresAt !== undefined && !record.isApproved) {
    return enter(unowned, { name: 'awaiting_approval', expiresAt: approvalExpiresAt }, now)
  }
  // A call runs with the input in its record, which is what an approver saw and what a reconciler will ask about.
  const runsFromRecord = isLong || record.isApproved || record.resumeData !== undefined || !isSame(record.input, input)
  if (runsFromRecord) return enter(unowned, { name: 'queued' }, now)
  return enter({ ...record, attempt }, { name: 'running' }, now)
}

/** A new request has taken the business key, so this call can never run again. */
export function supersede(record: CallRecord, now: number): CallRecord {
  const { state } = record
  if (state.name !== 'released') return record
  return enter(record, { ...state, name: 'failed', error: { ...state.error, retryable: false } }, now)
}

/** The record of a call that ran without one, made afterwards to keep its result. */
export const kept = (facts: CallFacts, output: Json, now: number): CallRecord =>
  enter(
    { ...facts, state: { name: 'running' }, version: 0, createdAt: now, history: [] },
    { name: 'succeeded', output },
    now,
  )

// ── What an attempt does ──

export const isOwnedBy = (record: CallRecord, owner: string): boolean => record.attempt?.owner === owner

export const start = (record: CallRecord, attempt: Attempt, now: number): CallRecord =>
  record.state.name === 'queued' ? enter({ ...record, attempt }, { name: 'running' }, now) : record

/** Notes that a step has begun, finished, or (without `step`) provably not happened. It may begin only under a lease. */
export function noteStep(record: CallRecord, owner: string, name: string, step: Step | undefined): CallRecord {
  const begins = step !== undefined && !step.isFinished
  if (!isOwnedBy(record, owner) || isSettled(record) || (begins && record.state.name !== 'running')) return record
  const others = Object.entries(record.steps ?? {}).filter(([other]) => other !== name)
  return { ...record, steps: Object.fromEntries(step ? [...others, [name, step]] : others) }
}

/** An owner may be late, but only while nobody else has taken or settled the call. */
export function finish(record: CallRecord, owner: string, result: Result, now: number): CallRecord {
  if (!isOwnedBy(record, owner) || isSettled(record)) return record
  const state = stateAfter(record, result)
  // An unknown call keeps its attempt, whose lease says from when a reconciler can be believed.
  return enter(state.name === 'unknown' ? record : { ...record, attempt: undefined }, state, now)
}

/** The attempt ended without a word: its process died, or its lease ran out. */
function abandon(record: CallRecord, now: number): CallRecord {
  if (record.state.name !== 'running') return record
  // Never straight to `cancelled`, which is settled: readers apply this without writing it.
  const crashed = failed('crashed', `${record.tool} stopped before it reported a result`)
  return enter(record, stateAfter({ ...record, isCancelled: false }, crashed), now)
}

/** The router saw this delivery's process die, so there is no need to wait for its lease to end. */
export const mourn = (record: CallRecord, deliveryId: string, now: number): CallRecord =>
  record.attempt?.deliveryId === deliveryId ? abandon(record, now) : record

function stateAfter(record: CallRecord, result: Result): State {
  if (result.status === 'succeeded')
    return { name: 'succeeded', output: result.output, modelOutput: result.modelOutput }
  const { isCancelled } = record
  const hasOpenStep = Object.values(record.steps ?? {}).some((step) => !step.isFinished)
  if (result.status === 'suspended')
    return isCancelled ? cancelled(record) : { name: 'suspended', payload: result.suspended }

  const { error } = result
  if (error.code === 'invalid_output') return { name: 'failed', error, freesKey: record.effect !== 'write' }
  if (hasOpenStep || (record.effect === 'write' && error.code !== 'tool_error')) {
    return { name: 'unknown', error: unknown(error.message).error }
  }
  if (isCancelled && !result.keepsKey) return cancelled(record)
  if (error.code !== 'tool_error') return { name: 'released', error, freesKey: false }
  return { name: error.retryable ? 'released' : 'failed', error, freesKey: !result.keepsKey }
}

// ── What people do ──

export type Verdict = Success | { readonly status: 'not_executed' }

/** All but `cancel` name the version that they were made on, so that a late or repeated one lands on no later state. */
export type Ruling =
  | { readonly action: 'approve' | 'reject'; readonly version: number }
  | { readonly action: 'resume'; readonly version: number; readonly data: Json }
  | { readonly action: 'resolve'; readonly version: number; readonly verdict: Verdict }
  | { readonly action: 'cancel'; readonly reachesRunning: boolean }

/** The state that each needs. */
export const RULED_STATES = {
  approve: 'awaiting_approval',
  reject: 'awaiting_approval',
  resume: 'suspended',
  resolve: 'unknown',
} as const

export function decide(stored: CallRecord, ruling: Ruling, decider: Decider, now: number): CallRecord {
  const record = expire(stored, now)
  const { state } = record
  const applies =
    ruling.action === 'cancel'
      ? ['awaiting_approval', 'queued', 'suspended'].includes(state.name) ||
        // Of any other released call, nobody knows that it has not acted.
        (state.name === 'released' && state.freesKey) ||
        (state.name === 'running' && ruling.reachesRunning && !record.isCancelled)
      : state.name === RULED_STATES[ruling.action] && record.version === ruling.version
  if (!applies) return record

  const decision: Decision = { ...decider, action: ruling.action, at: now }
  const decided = { ...record, decisions: [...(record.decisions ?? []), decision].slice(-MAX_HISTORY) }
  switch (ruling.action) {
    case 'approve':
      return enter({ ...decided, isApproved: true }, { name: 'queued' }, now)
    case 'reject':
      return enter(decided, ended(failed('denied', `${record.tool} was not approved${because(decided)}`)), now)
    case 'resume':
      return enter({ ...decided, resumeData: ruling.data }, { name: 'queued' }, now)
    case 'resolve':
      return expire(resolve(decided, ruling.verdict, now), now)
    case 'cancel':
      // A running call is only told. What becomes of it is for its attempt to report.
      return state.name === 'running' ? { ...decided, isCancelled: true } : enter(decided, cancelled(decided), now)
  }
}

function resolve(record: CallRecord, verdict: Verdict, now: number): CallRecord {
  const unowned = { ...record, attempt: undefined }
  if (verdict.status === 'succeeded') return enter(unowned, stateAfter(record, verdict), now)
  const finished = Object.entries(record.steps ?? {}).filter(([, step]) => step.isFinished)
  const { error } = failed(
    'crashed',
    `${record.tool} was interrupted, and is now known not to have acted. Send it again.`,
  )
  // With a finished step, part of it did happen: the same call may go on, but no other may take its place.
  return enter(
    { ...unowned, steps: Object.fromEntries(finished) },
    { name: 'released', error, freesKey: finished.length === 0 },
    now,
  )
}

const ended = ({ error }: Failure): State => ({ name: 'failed', error, freesKey: true })

function cancelled(record: CallRecord): State {
  const finished = Object.entries(record.steps ?? {}).flatMap(([name, step]) => (step.isFinished ? [name] : []))
  const warning = finished.length > 0 ? ` (these steps had finished, and are not undone: ${finished.join(', ')})` : ''
  return ended(failed('cancelled', `${record.tool} was cancelled${warning}${because(record)}`))
}

function because({ decisions }: CallRecord): string {
  const reason = decisions?.findLast(({ action }) => action !== 'resolve')?.reason
  return reason ? `: ${reason}` : ''
}

// ── What time does ──

/** Every reader applies this, so no call is seen running past its lease, whether or not a sweep has noted that. */
export function asOf(record: CallRecord, now: number): CallRecord | undefined {
  const leaseEndsAt = record.attempt?.leaseEndsAt ?? Infinity
  const current = now >= leaseEndsAt ? abandon(record, leaseEndsAt) : record
  return current.expiresAt !== undefined && now >= current.expiresAt ? undefined : current
}

/** The endings that nobody reports. Not part of `asOf`: each settles the call, so it must be written before it is told, or a slower clock could undo it. */
export function expire(record: CallRecord, now: number): CallRecord {
  if (record.state.name === 'released' && record.isCancelled) return enter(record, cancelled(record), now)
  if (record.state.name !== 'awaiting_approval' || now < record.state.expiresAt) return record
  return enter(record, ended(failed('expired', `Nobody approved ${record.tool} in time, so it did not run`)), now)
}

// ── What follows from a state ──

export const isSettled = ({ state }: CallRecord): boolean => state.name === 'succeeded' || state.name === 'failed'

/** Whether it is still on its way, or waits for someone. */
export const isOpen = (record: CallRecord): boolean => !isSettled(record) && record.state.name !== 'released'

export const freesKey = ({ state, hasBusinessKey }: CallRecord): boolean =>
  hasBusinessKey && 'freesKey' in state && state.freesKey

/** Whether a call that is known by its arguments settled so long ago that the same arguments are a new call. */
export const isPastWindow = (record: CallRecord, now: number): boolean =>
  isSettled(record) && now >= (record.history.at(-1)?.at ?? 0) + (record.windowSeconds ?? Infinity) * 1000

export const retentionMs = ({ retentionDays = DEFAULT_RETENTION_DAYS }: CallFacts): number => retentionDays * DAY_MS

function enter(record: CallRecord, state: State, now: number): CallRecord {
  const history = [...record.history, { state: state.name, at: now }].slice(-MAX_HISTORY)
  const next = { ...record, state, history, version: record.version + 1, sweep: undefined }
  const steps = Object.entries(next.steps ?? {})
  const holdsKey = next.hasBusinessKey && isSettled(next) && !freesKey(next) && next.retentionDays === undefined
  // A released call that forgot its finished steps would repeat them.
  const isKept = isOpen(next) || holdsKey || (state.name === 'released' && steps.length > 0)
  // Once it has settled, only the names of its steps are of any use.
  const names =
    isSettled(next) &&
    steps.length > 0 &&
    Object.fromEntries(steps.map(([name, { isFinished }]) => [name, { isFinished }]))
  return { ...next, steps: names || next.steps, expiresAt: isKept ? undefined : now + retentionMs(next) }
}
