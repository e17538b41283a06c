import type { Delivery, ToolCall } from '../call/call.ts'
import { requestIdOf } from '../call/identity.ts'
import { failed, type Outcome, unknown } from '../call/outcome.ts'
import { randomUUID } from '../crypto.ts'
import { needsRecord, type ToolSpec } from '../manifest.ts'
import { type Backend, type Invocation, notStarted } from './backend.ts'
import { follow, reread } from './follow.ts'

/** Hands a call to its tool's Lambda, and sees it through as far as one request can. */
export async function dispatch(backend: Backend, tool: ToolSpec, call: ToolCall, waitMs: number): Promise<Outcome> {
  const send = async (): Promise<Outcome> =>
    follow(backend, tool, await deliver(backend, tool, { ...call, deliveryId: randomUUID() }), waitMs)

  let outcome = await send()
  const { callId, replayed } = outcome
  if (!replayed || !callId) return outcome

  if (outcome.status === 'outcome_unknown' && tool.reconciles) {
    await backend.invoke(tool, { kind: 'reconcile', callId, deliveryId: randomUUID() })
    outcome = await reread(backend, outcome)
  }
  // The attempt that this request is a duplicate of has ended in a way that lets the call run again.
  const mayRunAgain =
    'error' in outcome && outcome.error.retryable && ['crashed', 'timeout'].includes(outcome.error.code)
  return mayRunAgain ? send() : outcome
}

async function deliver({ invoke }: Backend, tool: ToolSpec, delivery: Delivery): Promise<Outcome> {
  const startedAt = performance.now()
  const callId = requestIdOf(delivery)
  const send = (kind: 'call' | 'inquest'): Promise<Invocation> => invoke(tool, { kind, delivery, callId })
  const first = await send('call')
  if (first.result === 'answered') return first.outcome
  if (first.result === 'throttled' || first.result === 'refused') return notStarted(tool, first.result)

  if (!needsRecord(tool, delivery.requestKey)) {
    const last = first.result === 'lost' ? await send('call') : first
    if (last.result === 'answered') return last.outcome
    const timedOut = performance.now() - startedAt >= tool.timeoutSeconds * 1000
    const failure = timedOut
      ? failed('timeout', `${tool.name} did not finish within ${tool.timeoutSeconds} s`)
      : failed('crashed', `${tool.name} stopped before it reported a result`)
    return { ...failure, callId }
  }

  // Only the tool's own code can work out a business key, so it is the tool that looks the call up. After a lost
  // invocation the call is simply sent again: the ledger lets at most one of the two run.
  const second = await send(first.result === 'died' ? 'inquest' : 'call')
  if (second.result === 'answered' && speaksForBoth(second.outcome)) return second.outcome
  const cause = `${tool.name} gave no answer, and its record could not be looked up`
  return tool.effect === 'write' ? unknown(cause) : failed('crashed', cause)
}

/** A refusal says only that the second invocation ran nothing, unless it comes from the ledger. */
const speaksForBoth = (outcome: Outcome): boolean =>
  outcome.status !== 'rejected' || ['key_reused', 'key_taken'].includes(outcome.error.code)
