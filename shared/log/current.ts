import { createLogger, type Logger } from './logger.ts'

let current: Logger = createLogger({})

/** The logger of the call in hand, for `console`. A Lambda process serves one call at a time. */
export const currentLogger = (): Logger => current

export function logAs(tool: string, callId: string): Logger {
  current = createLogger({ tool, call_id: callId })
  return current
}
