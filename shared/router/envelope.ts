import { type CallError, ERRORS } from '../call/errors.ts'
import type { Failure, Outcome } from '../call/outcome.ts'
import type { Json } from '../json/json.ts'

/** The one shape of the HTTP API's answers. */
export interface Envelope<Output = Json> {
  /** Null where the request was refused before it reached a tool. */
  call_id: string | null
  status: Outcome['status']
  /** 0 for a call that has no record. */
  version: number
  replayed: boolean
  output?: Output
  error?: CallError
}

export const envelopeOf = (outcome: Outcome): Envelope => ({
  call_id: outcome.callId ?? null,
  status: outcome.status,
  version: outcome.version ?? 0,
  replayed: outcome.replayed ?? false,
  ...('output' in outcome && { output: outcome.output }),
  ...('error' in outcome && { error: outcome.error }),
})

export function respond(outcome: Outcome): Response {
  const status = 'error' in outcome ? ERRORS[outcome.error.code].http : outcome.status === 'succeeded' ? 200 : 202
  const headers = new Headers()
  if (status === 202) headers.set('location', `/calls/${outcome.callId}`)
  if (status === 401) headers.set('www-authenticate', 'Bearer')
  if (outcome.status === 'rejected' && outcome.error.retryable) headers.set('retry-after', '1')
  return Response.json(envelopeOf(outcome), { status, headers })
}

/** Ends a request from wherever in the router it is found wanting. */
export class Refusal extends Error {
  readonly failure: Failure

  constructor(failure: Failure) {
    super(failure.error.message)
    this.failure = failure
  }
}
