import type { Caller } from '../call/call.ts'
import type { CallError } from '../call/errors.ts'
import type { Outcome } from '../call/outcome.ts'
import type { Json } from '../json/json.ts'
import type { Effect } from '../tool/definition.ts'

// These types are the ledger's stored format. A change that old records don't fit needs a new FORMAT and a migration.
export const FORMAT = 1

export type State =
  | { readonly name: 'awaiting_approval'; readonly expiresAt: number }
  /** Cleared to run, and waiting for a worker. It has no lease, so time here never makes it unknown. */
  | { readonly name: 'queued' }
  | { readonly name: 'running' }
  | { readonly name: 'suspended'; readonly payload: Json }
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
  /** Of the invocation, by which the router can say that it died. */
  readonly deliveryId: string
}

export interface Transition {
  readonly state: State['name']
  readonly at: number
}

/** Who decides something about a call, and why. */
export interface Decider {
  /** Random, so that a decision whose answer was lost can be recognised. */
  readonly id: string
  readonly caller: string
  readonly user?: string
  readonly reason?: string
}

export interface Decision extends Decider {
  readonly action: 'approve' | 'reject' | 'resume' | 'cancel' | 'resolve'
  readonly at: number
}

/** A step of `ctx.once`. Without `isFinished` it has begun, and nobody knows more. */
export interface Step {
  readonly isFinished?: true
  readonly result?: Json
}

/** What a call is, from the moment that it is made. */
export interface CallFacts {
  readonly id: string
  readonly tool: string
  readonly effect: Effect
  readonly hasBusinessKey: boolean
  /** Set if its arguments are its key: for how long after it has settled. */
  readonly windowSeconds?: number
  readonly retentionDays?: number
  readonly caller: Caller
  readonly user?: string
  readonly sessionId?: string
  /** The digest of the repaired arguments. */
  readonly fingerprint: string
  /** What `execute` is given, as JSON and without secrets. */
  readonly input: Json
  /** The repaired arguments, where the schema made something else of them. */
  readonly arguments?: Json
  /** The delivery that made the call, or last had it run again. Its answer is not a replay. */
  readonly deliveryId: string
}

/** Times are in milliseconds since 1970. */
export interface CallRecord extends CallFacts {
  readonly state: State
  readonly version: number
  readonly createdAt: number
  /** The latest states and decisions, oldest first. */
  readonly history: readonly Transition[]
  readonly decisions?: readonly Decision[]
  readonly isApproved?: boolean
  /** It was cancelled while it ran, and so never runs again. */
  readonly isCancelled?: boolean
  readonly attempt?: Attempt
  readonly steps?: Readonly<Record<string, Step>>
  readonly resumeData?: Json
  /** When the sweeper last attended to this state, and whether people have been told of it. */
  readonly sweep?: { readonly at: number; readonly isAnnounced: boolean }
  /** Whether other calls held this business key before. */
  readonly hasEarlier?: boolean
  readonly expiresAt?: number
}

export function outcomeOf({ id: callId, version, state }: CallRecord): Outcome {
  switch (state.name) {
    case 'awaiting_approval':
    case 'running':
      return { callId, version, status: state.name }
    case 'queued':
      return { callId, version, status: 'running', isQueued: true }
    case 'suspended':
      return { callId, version, status: 'suspended', suspended: state.payload }
    case 'succeeded':
      return { callId, version, status: 'succeeded', output: state.output, modelOutput: state.modelOutput }
    case 'unknown':
      return { callId, version, status: 'outcome_unknown', error: state.error }
    case 'released':
    case 'failed':
      return { callId, version, status: 'failed', error: state.error }
  }
}
