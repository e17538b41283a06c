import type { ToolCall } from '../call/call.ts'
import type { Outcome } from '../call/outcome.ts'
import type { ExactJson } from '../json/exact.ts'
import type { Manifest } from '../manifest.ts'

/** An authenticated request at a platform's door. */
export interface Visit {
  readonly message: ExactJson
  readonly sender: Omit<ToolCall, 'tool' | 'arguments'>
  readonly manifest: Manifest
  run(call: ToolCall): Promise<Outcome>
}

interface Platform {
  answer(visit: Visit): Promise<Response>
}

/** The doors under `/interrupts/`. Each is loaded when it is first used. */
export const PLATFORMS = {
  agentworks: (): Promise<Platform> => import('./agentworks/door.ts'),
}

export const PLATFORM_NAMES = Object.keys(PLATFORMS) as (keyof typeof PLATFORMS)[]
