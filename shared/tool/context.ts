import type { Caller } from '../call/call.ts'
import type { Logger } from '../log/logger.ts'
import type { Store } from '../store/store.ts'
import type { Tool } from './tool.ts'

/** What `authorize` and `idempotencyKey` are given: all that is known before the call is claimed. */
export interface RequestContext<Secret extends string = string, Config = unknown, ItsStore = Store> {
  readonly caller: Caller
  /** The end user, if the caller named one. */
  readonly user: string | undefined
  readonly sessionId: string | undefined
  /** Fires at the tool's timeout. Pass it to everything that waits. */
  readonly abortSignal: AbortSignal
  readonly logger: Logger
  readonly secrets: Readonly<Record<Secret, string>>
  /** `tools.<name>.config` from `pertool.config.ts`, after `configSchema`. */
  readonly config: Config
  /** The namespace that the tool's `store` names. */
  readonly store: ItsStore
}

export interface ToolContext<Secret extends string = string, Config = unknown, ItsStore = Store>
  extends RequestContext<Secret, Config, ItsStore> {
  readonly callId: string
  /** The same on every attempt at this call, and on no other call. Pass it to services that deduplicate. */
  readonly idempotencyKey: string
}

/** A symbol, so that it survives a spread of `ctx` and yet is no part of its public face. */
export const TOOL = Symbol('tool')

/** The tool that a context was made for, which executors and adapters need to know of. */
export const toolOf = (ctx: object): Tool => (ctx as { [TOOL]: Tool })[TOOL]
