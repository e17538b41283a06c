export type { Caller } from './call/call.ts'
export { type Config, defineConfig } from './config.ts'
export type { Logger } from './log/logger.ts'
export type { ReadonlyStore, Store } from './store/store.ts'
export type {
  CallContext,
  ReconcileContext,
  RequestContext,
  StepContext,
  Suspended,
  ToolContext,
} from './tool/context.ts'
export { defineTool, type Effect, type ToolDefinition } from './tool/definition.ts'
export { ToolError } from './tool/tool-error.ts'
