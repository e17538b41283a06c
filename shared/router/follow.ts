import { setTimeout as sleep } from 'node:timers/promises'
import type { Outcome } from '../call/outcome.ts'
import { randomUUID } from '../crypto.ts'
import { mourn } from '../ledger/lifecycle.ts'
import { outcomeOf } from '../ledger/record.ts'
import { isLong, type ToolSpec } from '../manifest.ts'
import type { Backend } from './backend.ts'

/** Kept back from the router's time, to answer in. */
const ANSWERING_MS = 1500

/** Starts a call that is queued, and waits for one that runs. Waiting here holds up no tool. */
export async function follow(backend: Backend, tool: ToolSpec, given: Outcome, waitMs: number): Promise<Outcome> {
  const endsAt = performance.now() + Math.min(waitMs, backend.timeLeft() - ANSWERING_MS)
  let outcome = given.status === 'running' && given.isQueued ? await startQueued(backend, tool, given) : given
  for (
    let pauseMs = 20;
    outcome.status === 'running' && performance.now() < endsAt;
    pauseMs = Math.min(pauseMs * 1.5, 500)
  ) {
    await sleep(Math.min(pauseMs, endsAt - performance.now()))
    outcome = await reread(backend, outcome)
  }

  const needsPerson = ['awaiting_approval', 'suspended', 'outcome_unknown'].includes(outcome.status)
  if (needsPerson && outcome.callId && !outcome.replayed) await backend.nudge({ callId: outcome.callId })
  return outcome
}

/** If it does not start now, it stays queued, and the sweeper starts it. */
async function startQueued(backend: Backend, tool: ToolSpec, queued: Outcome): Promise<Outcome> {
  const { callId = '', replayed } = queued
  const event = { kind: 'run', callId, deliveryId: randomUUID() } as const
  if (isLong(tool)) return backend.enqueue(tool, event).then(() => queued)

  const invocation = await backend.invoke(tool, event)
  if (invocation.result === 'answered' && invocation.outcome.status !== 'rejected')
    return { ...invocation.outcome, replayed }
  if (invocation.result !== 'died') return queued
  const { ledger } = backend
  await ledger
    .read(callId)
    .then((entry) => entry && ledger.update(entry, (record, now) => mourn(record, event.deliveryId, now)))
    .catch(() => {})
  return reread(backend, queued)
}

/** The call as it is now. While the ledger fails, it is as it was last seen. */
export async function reread({ ledger }: Backend, seen: Outcome): Promise<Outcome> {
  const entry = await ledger.read(seen.callId ?? '').catch(() => undefined)
  return entry ? { ...outcomeOf(entry.record), replayed: seen.replayed } : seen
}
