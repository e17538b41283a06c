import type { AgentWorksConfig, CallerConfig } from './config.ts'
import type { JsonObject } from './json/json.ts'
import type { JsonSchema } from './schema/position.ts'
import type { ToolSettings } from './tool/definition.ts'

type Defaulted = 'description' | 'effect' | 'tags' | 'hidden' | 'scopes' | 'secrets' | 'timeoutSeconds' | 'memoryMb'

/** A tool as plain data, whatever its format, with the config's overrides and the defaults applied. */
export interface ToolSpec extends Omit<ToolSettings, Defaulted>, Required<Pick<ToolSettings, Defaulted>> {
  name: string
  /** Its source, from the project's folder. */
  file: string
  inputSchema: JsonSchema
  outputSchema?: JsonSchema
  /** The business key's template, or `true` where a function makes the key. */
  businessKey?: string | true
  config?: JsonObject
  /** The name of its Lambda, after the stack's prefix. */
  functionName: string
}

/** All that the router, the stack and the local runtime know of a project. It holds no code and no secret. */
export interface Manifest {
  name: string
  callers: Record<string, Required<CallerConfig>>
  platforms: { agentworks?: AgentWorksConfig }
  throttle: { requestsPerSecond: number; burst: number }
  tools: ToolSpec[]
}

/** Provisioned concurrency belongs to an alias, so a tool that has any is invoked through this one. */
export const LIVE_ALIAS = 'live'

export const callerKeySecret = (caller: string): string => `key/${caller}`

export const webhookSecret = (platform: string): string =>
  `${platform.toUpperCase().replaceAll('-', '_')}_WEBHOOK_SECRET`

/** Whether any call of this tool can leave a record. Others get no ledger client and no right to the ledger. */
export const usesLedger = (tool: ToolSpec): boolean => tool.effect !== 'read'

/** Whether the ledger has to know of a call with this key. Of a write it always does: without a key it is refused. */
export const needsRecord = (
  { effect, businessKey }: Pick<ToolSpec, 'effect' | 'businessKey'>,
  requestKey: string | undefined,
): boolean => effect === 'write' || (effect === 'idempotent' && (businessKey ?? requestKey) !== undefined)

export const DATABASE_SECRET = 'DATABASE_URL'

/** Where in a bundle the tool's `files` are. */
export const FILES_FOLDER = 'files'
