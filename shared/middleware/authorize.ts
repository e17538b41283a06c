import { rejected } from '../call/outcome.ts'
import { scopeRefusal } from '../call/scopes.ts'
import { ToolError } from '../tool/tool-error.ts'
import { requestContext } from './context.ts'
import { earlierAnswer } from './idempotency.ts'
import type { Call, Middleware } from './middleware.ts'

/** Runs before the ledger, so that a replay never shows a result to a caller who may not ask for it. */
export const requireScopes: Middleware = async (call, next) => scopeRefusal(call.caller, call.tool) ?? next(call)

export const authorize: Middleware = async (call, next) => {
  const refusal = await refusalOf(call)
  if (refusal === undefined) return next(call)
  // The call's own effect may be why it is refused now (the ticket is closed), and its sender still needs the answer.
  return (await earlierAnswer(call)) ?? rejected('forbidden', refusal)
}

async function refusalOf(call: Call): Promise<string | undefined> {
  const { code, name } = call.tool
  try {
    if (!code.authorize || (await code.authorize(call.input, requestContext(call))) === true) return undefined
    return `${call.user === undefined ? 'A call with no user' : 'This user'} may not use ${name} with these arguments`
  } catch (error) {
    if (error instanceof ToolError && !error.retryable) return error.message
    throw error
  }
}
