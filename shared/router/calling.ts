import type { ToolCall } from '../call/call.ts'
import type { Outcome } from '../call/outcome.ts'
import { countCall } from '../log/metrics.ts'
import { type Answer, answerOf, capOf } from '../model/answer.ts'
import { READ_RESULT } from '../model/contract.ts'
import { readResult } from '../model/read-result.ts'
import type { Backend } from './backend.ts'
import type { Catalogue } from './catalogue.ts'
import { dispatch } from './dispatch.ts'

/** Every door's calls come through here, and so do the sweeper's. It never throws. */
export async function callTool(
  backend: Backend,
  catalogue: Catalogue,
  call: ToolCall,
  waitMs: number,
): Promise<Outcome> {
  if (call.tool === READ_RESULT.name) return readResult(call, backend.ledger, (name) => catalogue.named(name))
  const tool = catalogue.find(call.tool, call.caller)
  // Only a tool that exists is counted, or any name that a model makes up would become a metric.
  if ('error' in tool) return tool
  const startedAt = performance.now()
  const outcome = await dispatch(backend, tool, call, waitMs)
  countCall(tool.name, outcome, performance.now() - startedAt)
  return outcome
}

/** What a model is told of the outcome. `limit` lowers the tool's cap, where many answers share one reply. */
export const tellModel = (
  backend: Backend,
  catalogue: Catalogue,
  call: ToolCall,
  outcome: Outcome,
  limit = Infinity,
): Promise<Answer> => answerOf(outcome, call, Math.min(capOf(catalogue.named(call.tool)), limit), backend.ledger)

/** Whether the call has an answer for a model: it neither waits, nor met a passing fault of ours. */
export const hasEnded = (outcome: Outcome): boolean =>
  outcome.status === 'succeeded' || ('error' in outcome && !(outcome.status === 'rejected' && outcome.error.retryable))
