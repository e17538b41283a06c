import type { ToolCall } from '../call/call.ts'
import { invalid, type Outcome, rejected } from '../call/outcome.ts'
import { scopeRefusal } from '../call/scopes.ts'
import type { Ledger } from '../ledger/ledger.ts'
import { outcomeOf } from '../ledger/record.ts'
import { createLogger } from '../log/logger.ts'
import type { ToolSpec } from '../manifest.ts'
import { Position } from '../schema/position.ts'
import { read } from '../schema/read.ts'
import type { Validator } from '../schema/validator.ts'
import { capOf, shownOf } from './answer.ts'
import { READ_RESULT } from './contract.ts'
import { startOf } from './shorten.ts'

type Input = { call_id?: string; offset?: number }

const WHAT = `arguments for ${READ_RESULT.name}`

/** Repair has seen to the types, which leaves too little to bring Ajv into the router for. */
const validator: Validator = {
  position: new Position(READ_RESULT.inputSchema),
  check: async (value) =>
    (value as Input)?.call_id ? { value } : { issues: [{ path: 'call_id', message: 'Required, but missing' }] },
}

/** The built-in tool: one page of what a model may see of a call's result, for the caller and user that made it. */
export async function readResult(
  call: ToolCall,
  ledger: Ledger,
  toolNamed: (name: string) => ToolSpec | undefined,
): Promise<Outcome> {
  const logger = createLogger({ tool: READ_RESULT.name })
  const reading = await read(call.arguments, validator, WHAT, logger, call.clientKeys)
  if ('error' in reading) return reading
  const { call_id = '', offset = 0 } = reading.value as Input

  const entry = await ledger.read(call_id).catch((error) => logger.error('The ledger failed', error) ?? null)
  if (entry === null) return rejected('unavailable', 'The result could not be read. Try again shortly.')
  if (entry?.record.caller.name !== call.caller.name || entry.record.user !== call.user) {
    return rejected('unknown_call', 'There is no such call, or its result has expired')
  }
  // A user's tokens differ in their scopes, and a caller's can be taken away after the call.
  const tool = toolNamed(entry.record.tool)
  const refusal = tool && scopeRefusal(call.caller, tool)
  if (refusal) return refusal
  const outcome = outcomeOf(entry.record)
  if (outcome.status !== 'succeeded') return outcome

  const whole = JSON.stringify(shownOf(outcome))
  if (!Number.isInteger(offset) || offset < 0 || offset >= whole.length) {
    return invalid(WHAT, [{ path: 'offset', message: `Must be a whole number from 0 to ${whole.length - 1}` }])
  }
  const text = startOf(whole.slice(offset), capOf(tool) - 80)
  const end = offset + text.length
  return {
    status: 'succeeded',
    output: { text, total_characters: whole.length, ...(end < whole.length && { next_offset: end }) },
  }
}
