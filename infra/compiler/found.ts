import type { JsonSchema } from '../../shared/schema/position.ts'
import type { SchemaField } from '../../shared/tool/tool.ts'
import type { Origin } from './problems.ts'

/** Code for a bundle's entry. */
export interface Code {
  readonly imports: readonly string[]
  readonly expression: string
}

/** A tool as its file has it, in any format: not yet checked, and without the config's overrides. */
export interface Found extends Origin {
  /** Its fields that are data, under the names that `defineTool` has for them. */
  readonly data: Readonly<Record<string, unknown>>
  /** The names of its fields that are functions. */
  readonly functions: readonly string[]
  readonly schemas: Partial<Record<SchemaField, { readonly json: JsonSchema; readonly isZod: boolean }>>
  /** Gives its `ToolDefinition`. */
  readonly code: Code
}

export const importOf = (name: string, module: string, as: string = name): string =>
  `import { ${JSON.stringify(name)} as ${as} } from ${JSON.stringify(module)}`

/** Data as an expression. Parsing is quicker than a literal, and keeps a key named `__proto__` a key. */
export const literal = (value: unknown): string => `JSON.parse(${JSON.stringify(JSON.stringify(value))})`
