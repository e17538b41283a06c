import { type CallError, ERRORS } from '../call/errors.ts'
import { type Failure, isUnrecorded, type Outcome } from '../call/outcome.ts'
import type { Json } from '../json/json.ts'
import { outcomeOf } from '../ledger/outcome.ts'
import type { CallRecord } from '../ledger/record.ts'

/** The one shape of the HTTP API's answers. */
export interface Envelope<Output = Json> {
  /** Null where the request was refused before it reached a tool. */
  call_id: string | null
  status: Outcome['status']
  /** 0 for a call that has no record. */
  version: number
  replayed: boolean
  output?: Output
  /** What the tool passed to `ctx.suspend`. */
  suspended?: Json
  error?: CallError
}

/** A call as an operator sees it. Times are in ISO 8601. */
export interface CallDetails extends Envelope {
  tool: string
  /** The arguments as they run: after repair, defaults and transforms. */
  input: Json
  caller: string
  user?: string
  session_id?: string
  /** When a call that awaits approval expires. */
  expires_at?: string
  /** On a call that has failed, and left something half done, or approved and not done. */
  incomplete?: { dismissed: boolean }
  /** When a call that has failed by a passing fault is next tried. */
  retry_at?: string
  /** Each step, and whether it finished. */
  steps?: Record<string, 'began' | 'finished'>
  /** Only in a list, on a call whose answer could not be posted to its platform. */
  delivery?: { id: string; platform: string; attempts: number; error: string }
  history: { state: string; at: string }[]
  decisions: { action: string; caller: string; user?: string; reason?: string; message?: string; at: string }[]
}

const envelopeOf = (outcome: Outcome): Envelope => ({
  call_id: outcome.callId ?? null,
  status: outcome.status,
  version: outcome.version ?? 0,
  replayed: outcome.replayed ?? false,
  ...('output' in outcome && { output: outcome.output }),
  ...('suspended' in outcome && { suspended: outcome.suspended }),
  ...('error' in outcome && { error: outcome.error }),
})

export function detailsOf(record: CallRecord): CallDetails {
  const { tool, input, caller, user, sessionId, state, history, decisions = [] } = record
  const iso = (at: number): string => new Date(at).toISOString()
  return {
    ...envelopeOf(outcomeOf(record)),
    tool,
    input,
    caller: caller.name,
    user,
    session_id: sessionId,
    expires_at: state.name === 'awaiting_approval' ? iso(state.expiresAt) : undefined,
    incomplete: state.name === 'incomplete' ? { dismissed: state.isDismissed ?? false } : undefined,
    retry_at: state.name === 'queued' && state.retryAt ? iso(state.retryAt) : undefined,
    steps: stepsOf(record),
    history: history.map(({ state, at }) => ({ state, at: iso(at) })),
    decisions: decisions.map(({ id: _, at, ...decision }) => ({ ...decision, at: iso(at) })),
  }
}

/** An executor that runs within an open step goes by that step's name. */
function stepsOf({ steps = {}, journal }: CallRecord): CallDetails['steps'] {
  const { acted = [], read = [] } = journal?.names ?? {}
  const shown = [
    ...[...read, ...acted].map((name) => [name, 'finished']),
    ...Object.entries(steps)
      .filter(([, { fingerprint, within }]) => !(fingerprint && within !== undefined && Object.hasOwn(steps, within)))
      .map(([name, { isFinished }]) => [name, isFinished ? 'finished' : 'began']),
  ]
  return shown.length > 0 ? Object.fromEntries(shown) : undefined
}

/** A passing fault goes to the backend that sent the request, so that the model never acts on it. */
export function respondToBackend(fault: Outcome & Failure): Response {
  if (!isUnrecorded(fault)) return respond(fault)
  const message = 'It is not yet known what became of the call. Send the same request again.'
  const body = envelopeOf({ ...fault, error: { ...fault.error, message, retryable: true } })
  return Response.json(body, { status: 503, headers: { 'retry-after': '1' } })
}

export function respond(outcome: Outcome, body: Envelope = envelopeOf(outcome)): Response {
  const status = 'error' in outcome ? ERRORS[outcome.error.code].http : outcome.status === 'succeeded' ? 200 : 202
  const headers = new Headers()
  if (status === 202) headers.set('location', `/calls/${outcome.callId}`)
  if (status === 401) headers.set('www-authenticate', 'Bearer')
  if (outcome.status === 'rejected' && outcome.error.retryable) headers.set('retry-after', '1')
  return Response.json(body, { status, headers })
}

/** Ends a request from wherever in the router it is found wanting. */
export class Refusal extends Error {
  readonly failure: Failure

  constructor(failure: Failure) {
    super(failure.error.message)
    this.failure = failure
  }
}
