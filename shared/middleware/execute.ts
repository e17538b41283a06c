import { failed } from '../call/outcome.ts'
import type { Json } from '../json/json.ts'
import { KeyKeepingError, ToolError, UnknownOutcomeError } from '../tool/tool-error.ts'
import { toolContext } from './context.ts'
import type { Handler } from './middleware.ts'

export const execute: Handler = async (call) => {
  try {
    // Not JSON yet: `checkOutput` makes it so, after the schema has seen it as it is.
    return { status: 'succeeded', output: (await call.tool.code.execute(call.input, toolContext(call))) as Json }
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
