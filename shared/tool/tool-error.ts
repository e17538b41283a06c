/**
 * Says that the action did not happen, and why. The message goes to the model.
 *
 * Any other exception leaves it open whether the action happened, and its text goes to the log only.
 */
export class ToolError extends Error {
  override readonly name = 'ToolError'
  /** Whether the same request may run again. Otherwise it keeps this answer. */
  readonly retryable: boolean

  constructor(message: string, options: { retryable?: boolean; cause?: unknown } = {}) {
    super(message, options)
    this.retryable = options.retryable ?? false
  }
}
