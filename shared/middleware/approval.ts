import { requestContext } from './context.ts'
import type { Middleware } from './middleware.ts'

const DEFAULT_APPROVAL_SECONDS = 24 * 60 * 60

/** After validation and authorization, so that nobody is asked about a call that could not run. */
export const approval: Middleware = async (call, next) => {
  const { requireApproval, approvalSeconds = DEFAULT_APPROVAL_SECONDS, code } = call.tool
  // A rule that returns anything but `false`, if only by mistake, holds the call.
  const isRequired =
    requireApproval === 'sometimes' && typeof code.requireApproval === 'function'
      ? (await code.requireApproval(call.input, requestContext(call))) !== false
      : requireApproval === true
  return next(isRequired ? { ...call, approvalMs: approvalSeconds * 1000 } : call)
}
