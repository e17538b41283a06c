import { isObject } from '../../json/json.ts'
import type { ToolContext } from '../../tool/context.ts'
import type { ToolDefinition, ToolSettings } from '../../tool/definition.ts'
import type { BaseTool, ToolExecutionContext } from './base-tool.ts'
import type { BaseToolkit } from './base-toolkit.ts'

/** What a subclass adds. These are not in `BaseTool`, so that a subclass may write each as a field or as a method. */
export interface AimeTool extends BaseTool {
  execute?(input: unknown, context: ToolExecutionContext): unknown
  toModelOutput?(output: unknown): unknown
  requireApproval?: boolean | ((input: unknown) => boolean)
}

/** A class or an instance, as a module exports it. */
export type AimeExport<T> = T | (new (config?: unknown) => T)

/** Where a tool is in a module's export, and whose config its constructor gets. */
export interface AimeSite {
  readonly id: string
  readonly inToolkit: boolean
  /** The config is the tool's own, rather than its toolkit's. */
  readonly hasOwnConfig: boolean
  /** Before its secrets are filled in. */
  readonly config?: unknown
}

export function construct<T extends { config?: unknown }>(exported: AimeExport<T>, config: unknown): T {
  if (typeof exported !== 'function' && config === undefined) return exported
  const Class = (typeof exported === 'function' ? exported : exported.constructor) as new (config?: unknown) => T
  const instance = new Class(config)
  // A subclass's own constructor may not pass the config up, and its own `config` field would blank it.
  instance.config ??= config
  return instance
}

export function fromAime(exported: unknown, site: AimeSite): ToolDefinition {
  function build(config: unknown): { tool: AimeTool; toolkit?: BaseToolkit } {
    if (!site.inToolkit) return { tool: construct(exported as AimeExport<AimeTool>, config) }
    const toolkit = construct(exported as AimeExport<BaseToolkit>, site.hasOwnConfig ? undefined : config)
    const child = toolkit.getTools().find(({ id }) => id === site.id) as AimeTool
    child.config ??= toolkit.config
    return { tool: site.hasOwnConfig ? construct(child, config) : child, toolkit }
  }

  const { tool, toolkit } = build(site.config)
  const configSchema = (site.hasOwnConfig ? undefined : toolkit?.configSchema) ?? tool.configSchema

  // The constructor has to see the config with its secrets and defaults, which only a call has.
  let configured = { key: JSON.stringify(site.config ?? {}), tool }
  function toolFor({ config }: ToolContext): AimeTool {
    const key = JSON.stringify(config)
    if (key !== configured.key) configured = { key, tool: build(config).tool }
    return configured.tool
  }

  return {
    name: tool.id,
    description: tool.description,
    tags: tool.tags ?? toolkit?.tags,
    doc: tool.doc,
    examples: tool.examples ?? examplesOf(tool),
    hidden: tool.isHidden ?? tool.hidden ?? toolkit?.isHidden,
    inputSchema: tool.inputSchema,
    outputSchema: tool.outputSchema,
    configSchema,
    execute: (tool.execute &&
      ((input, ctx) => toolFor(ctx).execute?.(input, contextOf(ctx)))) as ToolDefinition['execute'],
    toModelOutput: tool.toModelOutput && (async (output) => unwrap(await configured.tool.toModelOutput?.(output))),
    requireApproval:
      typeof tool.requireApproval === 'function'
        ? tool.requireApproval.bind(tool)
        : tool.requireApproval || toolkit?.requireApproval,
    suspendSchema: tool.suspendSchema,
    resumeSchema: tool.resumeSchema,
  }
}

function contextOf(ctx: ToolContext): ToolExecutionContext {
  const { abortSignal, logger, secrets, caller, user, sessionId, callId, idempotencyKey, resumeData, once } = ctx
  const known = {
    userId: user,
    resourceId: user,
    threadId: sessionId,
    sessionId,
    caller: caller.name,
    callId,
    idempotencyKey,
  }
  return {
    abortSignal,
    logger,
    secrets,
    requestContext: new Map(Object.entries(known).filter(([, value]) => value !== undefined)),
    agent: {
      toolCallId: callId,
      threadId: sessionId,
      resourceId: user,
      resumeData,
      suspend: async (payload) => ctx.suspend(payload) as never,
    },
    once,
  }
}

/** The AI SDK, under AIME Chat, wraps what a model sees as `{ type: 'text' | 'json', value }`. */
const unwrap = (shown: unknown): unknown =>
  isObject(shown) && (shown.type === 'text' || shown.type === 'json') && 'value' in shown ? shown.value : shown

/** Those of AIME Chat's free-text examples that are JSON. */
function examplesOf({ inputExample = [], returnExample = [] }: AimeTool): ToolSettings['examples'] {
  const parse = (text: string | undefined): unknown => {
    try {
      return JSON.parse(text ?? '')
    } catch {
      return undefined
    }
  }
  const examples = [inputExample]
    .flat()
    .map((text, index) => ({ input: parse(text), output: parse([returnExample].flat()[index]) }))
  const usable = examples.filter(({ input }) => isObject(input))
  return usable.length > 0 ? usable : undefined
}
