import { failed } from '../call/outcome.ts'
import type { Json } from '../json/json.ts'
import type { ToolContext } from '../tool/context.ts'
import { KeyKeepingError, ToolError, UnknownOutcomeError } from '../tool/tool-error.ts'
import { toolContext } from './context.ts'
import type { Handler } from './middleware.ts'

export const execute: Handler = async (call) => {
  let suspension: { payload: unknown } | undefined
  const ctx: ToolContext = {
    ...toolContext(call),
    resumeData: call.resumeData,
    // Without a record there is no later run to skip the step in.
    once: (call.once ?? (async (_, step) => step())) as ToolContext['once'],
    suspend(payload) {
      if (!call.once) throw new Error('A call without a record cannot be suspended: give the tool a resumeSchema')
      suspension = { payload }
      return undefined as never
    },
  }
  try {
    const output = await call.tool.code.execute(call.input, ctx)
    // Not JSON yet: `checkOutput` makes it so, after the schema has seen it as it is.
    return suspension
      ? { status: 'suspended', suspended: suspension.payload as Json }
      : { status: 'succeeded', output: output as Json }
  } catch (error) {
    if (error instanceof ToolError || error instanceof UnknownOutcomeError) {
      if (error.cause !== undefined) call.logger.warn(error.message, error.cause)
      if (error instanceof UnknownOutcomeError) return failed('crashed', error.message)
      return { ...failed('tool_error', error.message, error.retryable), keepsKey: error instanceof KeyKeepingError }
    }
    call.logger.error('The tool threw', error)
    return failed('crashed', `${call.tool.name} failed unexpectedly`)
  }
}
