import type { CallError } from '../call/errors.ts'
import type { Outcome } from '../call/outcome.ts'
import type { Json } from '../json/json.ts'
import type { Effect } from '../tool/definition.ts'

// These types are the ledger's stored format. A change that old records don't fit needs a new FORMAT and a migration.
export const FORMAT = 1

export type State =
  | { readonly name: 'running' }
  /** A write that may or may not have happened. */
  | { readonly name: 'unknown'; readonly error: CallError }
  /** A failure after which the call may run again. */
  | { readonly name: 'released'; readonly error: CallError; readonly freesKey: boolean }
  | { readonly name: 'failed'; readonly error: CallError; readonly freesKey: boolean }
  | { readonly name: 'succeeded'; readonly output: Json; readonly modelOutput?: Json }

/** One process's right to run the call. */
export interface Attempt {
  readonly owner: string
  readonly leaseEndsAt: number
}

export interface Transition {
  readonly state: State['name']
  readonly at: number
}

/** What a call is, from the moment that it is made. */
export interface CallFacts {
  readonly id: string
  readonly tool: string
  readonly effect: Effect
  readonly hasBusinessKey: boolean
  readonly retentionDays?: number
  readonly caller: string
  readonly user?: string
  readonly sessionId?: string
  /** The digest of the repaired arguments. */
  readonly fingerprint: string
  /** What `execute` is given, as JSON and without secrets. */
  readonly input: Json
  /** The delivery that made the call, or last ran it again. Its answer is not a replay. */
  readonly deliveryId: string
}

/** Times are in milliseconds since 1970. */
export interface CallRecord extends CallFacts {
  readonly state: State
  readonly version: number
  readonly createdAt: number
  /** The latest states, oldest first. */
  readonly history: readonly Transition[]
  readonly attempt?: Attempt
  /** Whether other calls held this business key before. */
  readonly hasEarlier?: boolean
  readonly expiresAt?: number
}

export function outcomeOf({ id: callId, version, state }: CallRecord): Outcome {
  switch (state.name) {
    case 'running':
      return { callId, version, status: 'running' }
    case 'succeeded':
      return { callId, version, status: 'succeeded', output: state.output, modelOutput: state.modelOutput }
    case 'unknown':
      return { callId, version, status: 'outcome_unknown', error: state.error }
    case 'released':
    case 'failed':
      return { callId, version, status: 'failed', error: state.error }
  }
}
