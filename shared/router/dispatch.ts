import { randomUUID } from 'node:crypto'
import { setTimeout as sleep } from 'node:timers/promises'
import type { TimeLeft } from '../aws/client.ts'
import type { Delivery, ToolCall, ToolEvent } from '../call/call.ts'
import { addressOf, formatCallId } from '../call/identity.ts'
import { failed, type Outcome, rejected, unknown } from '../call/outcome.ts'
import type { Ledger } from '../ledger/ledger.ts'
import { outcomeOf } from '../ledger/record.ts'
import { createLogger } from '../log/logger.ts'
import { needsRecord, type ToolSpec } from '../manifest.ts'

export type Invocation =
  | { readonly result: 'answered'; readonly outcome: Outcome }
  /** The function ran, and its process is gone. */
  | { readonly result: 'died' }
  /** `throttled` and `refused` never started it. After `lost`, it may be running. */
  | { readonly result: 'throttled' | 'refused' | 'lost'; readonly error: unknown }

export type Invoke = (tool: ToolSpec, event: ToolEvent) => Promise<Invocation>

/** What one invocation of the router can reach. */
export interface Backend {
  readonly invoke: Invoke
  readonly ledger: Ledger
  readonly timeLeft: TimeLeft
}

/** Kept back from the router's time, to answer in. */
const ANSWERING_MS = 1500

/** Hands a call to its tool's Lambda. If it is running elsewhere, waits for it here, where that holds up no tool. */
export async function dispatch(backend: Backend, tool: ToolSpec, call: ToolCall, waitMs: number): Promise<Outcome> {
  const first = await deliver(backend, tool, { ...call, deliveryId: randomUUID() })
  if (first.status !== 'running') return first
  const outcome = await wait(backend, first, waitMs)

  // The attempt that this duplicate waited for has died, and the tool is one that may run again.
  const mayRunAgain = outcome.replayed && 'error' in outcome && ['crashed', 'timeout'].includes(outcome.error.code)
  if (!mayRunAgain) return outcome
  const second = await deliver(backend, tool, { ...call, deliveryId: randomUUID() })
  return second.status === 'running' ? wait(backend, second, waitMs) : second
}

async function deliver({ invoke }: Backend, tool: ToolSpec, delivery: Delivery): Promise<Outcome> {
  const logger = createLogger({ tool: tool.name })
  const send = async (kind: ToolEvent['kind']): Promise<Invocation> => {
    const invocation = await invoke(tool, { kind, delivery })
    if ('error' in invocation) logger.warn(`The invocation was ${invocation.result}`, invocation.error)
    return invocation
  }

  const startedAt = performance.now()
  const first = await send('call')
  if (first.result === 'answered') return first.outcome
  if (first.result === 'throttled') return rejected('throttled', `${tool.name} is busy. Try again shortly.`)
  if (first.result === 'refused') return unreachable(tool)

  if (!needsRecord(tool, delivery.requestKey)) {
    const last = first.result === 'lost' ? await send('call') : first
    if (last.result === 'answered') return last.outcome
    const timedOut = performance.now() - startedAt >= tool.timeoutSeconds * 1000
    const failure = timedOut
      ? failed('timeout', `${tool.name} did not finish within ${tool.timeoutSeconds} s`)
      : failed('crashed', `${tool.name} stopped before it reported a result`)
    return { ...failure, callId: formatCallId(addressOf(delivery)) }
  }

  // Only the tool's own code can work out a business key, so it is the tool that looks the call up. After a lost
  // invocation the call is simply sent again: the ledger lets at most one of the two run.
  const second = await send(first.result === 'died' ? 'inquest' : 'call')
  if (second.result === 'answered' && !isOurFault(second.outcome)) return second.outcome
  const cause = `${tool.name} gave no answer, and the ledger could not be asked (send the same request again to ask it)`
  return tool.effect === 'write' ? unknown(cause) : failed('crashed', cause)
}

/** Polls the ledger until the call stops running. Should the ledger fail meanwhile, the call is still "running". */
async function wait({ ledger, timeLeft }: Backend, running: Outcome, waitMs: number): Promise<Outcome> {
  const endsAt = performance.now() + Math.min(waitMs, timeLeft() - ANSWERING_MS)
  for (let pauseMs = 20; performance.now() < endsAt; pauseMs = Math.min(pauseMs * 1.5, 500)) {
    await sleep(Math.min(pauseMs, endsAt - performance.now()))
    const entry = await ledger.read(running.callId ?? '').catch(() => undefined)
    const outcome = entry && outcomeOf(entry.record)
    if (outcome && outcome.status !== 'running') return { ...outcome, replayed: running.replayed }
  }
  return running
}

const unreachable = (tool: ToolSpec): Outcome =>
  rejected('unavailable', `${tool.name} could not be reached, so nothing was done. Try again shortly.`)

const isOurFault = (outcome: Outcome): boolean =>
  'error' in outcome && ['unavailable', 'not_configured'].includes(outcome.error.code)
