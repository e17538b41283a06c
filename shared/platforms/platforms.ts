import type { ToolCall } from '../call/call.ts'
import type { Outcome } from '../call/outcome.ts'
import type { ExactJson } from '../json/exact.ts'
import type { Errand } from '../ledger/errands.ts'
import type { Manifest } from '../manifest.ts'
import type { Answer } from '../model/answer.ts'
import type { Backend } from '../router/backend.ts'
import type { Catalogue } from '../router/catalogue.ts'

/** An authenticated request at a platform's door. */
export interface Visit {
  readonly message: ExactJson
  readonly sender: Omit<ToolCall, 'tool' | 'arguments'>
  /** The sender is an end user. Its message cannot name another, nor have pertool reach into a platform's session. */
  readonly hasToken: boolean
  readonly manifest: Manifest
  readonly catalogue: Catalogue
  readonly backend: Backend
  run(call: ToolCall): Promise<Outcome>
  tell(call: ToolCall, outcome: Outcome, limit?: number): Promise<Answer>
}

/** A call that a platform waits for the answer to. `to` is whatever the platform needs to know which. */
export interface Pending {
  readonly to: Readonly<Record<string, string>>
  readonly call: Pick<ToolCall, 'tool' | 'arguments' | 'user' | 'requestKey'>
}

/** How the sweeper reaches a platform that takes its answers by a request of their own. */
export interface Outpost {
  readonly manifest: Manifest
  /** Fills in `{{env:X}}`. */
  fill(template: string): Promise<string>
}

export interface Platform {
  answer(visit: Visit): Promise<Response>
  /** The calls that a session waits for. With `watchMs`, it is asked again for that long, whatever webhooks come. */
  pending?(sessionId: string, outpost: Outpost): Promise<{ calls: Pending[]; watchMs?: number }>
  /** Posts an answer, and gives any calls that the reply asks for next. Throws unless the answer was taken. */
  post?(errand: Errand, to: Pending['to'], answer: Answer, outpost: Outpost): Promise<Pending[]>
  /**
   * For a platform that names its next calls only in its reply to a post. A post whose reply is lost is then not made
   * again, but listed for an operator with this advice.
   */
  readonly lostReplyAdvice?: string
}

/** The doors under `/interrupts/`. Each is loaded when it is first used. */
export const PLATFORMS = {
  agentworks: (): Promise<Platform> => import('./agentworks/door.ts'),
  openai: (): Promise<Platform> => import('./openai.ts'),
  anthropic: (): Promise<Platform> => import('./anthropic.ts'),
  'openai-agents': (): Promise<Platform> => import('./openai-agents.ts'),
  'anthropic-agents': (): Promise<Platform> => import('./anthropic-agents.ts'),
}

export type PlatformName = keyof typeof PLATFORMS

export const PLATFORM_NAMES = Object.keys(PLATFORMS) as PlatformName[]
