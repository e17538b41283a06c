import type { Caller } from '../call/call.ts'
import { type Failure, rejected } from '../call/outcome.ts'
import { missingScopes } from '../call/scopes.ts'
import { MAX_TOOL_NAME_LENGTH } from '../limits.ts'
import type { Manifest, ToolSpec } from '../manifest.ts'
import { type Contract, READ_RESULT } from '../model/contract.ts'
import { type JsonSchema, PREPROCESSED } from '../schema/position.ts'
import { didYouMean } from '../schema/suggest.ts'
import { mapSchema, without } from '../schema/walk.ts'

/** A pattern of an allowlist, in which `*` stands for any text. */
export const toolPattern = (pattern: string): RegExp =>
  new RegExp(`^${pattern.replace(/[^\w*]/g, '\\$&').replace(/\*+/g, '.*')}$`)

/** The tools, as each caller may see them. */
export class Catalogue {
  readonly #tools: Map<string, ToolSpec>
  readonly #allowlists: Map<string, RegExp[]>
  /** Each is made when it is first listed: not for every list, and not in a cold start that lists none. */
  readonly #contracts = new Map<ToolSpec, Contract>()

  constructor({ tools, callers }: Manifest) {
    this.#tools = new Map(tools.map((tool) => [tool.name, tool]))
    this.#allowlists = new Map(Object.entries(callers).map(([name, caller]) => [name, caller.tools.map(toolPattern)]))
  }

  /** What the caller can call, less the hidden tools. */
  listFor(caller: Caller): ToolSpec[] {
    const hasScopes = (tool: ToolSpec): boolean => missingScopes(caller, tool).length === 0
    return [...this.#tools.values()].filter((tool) => !tool.hidden && this.#allows(caller, tool) && hasScopes(tool))
  }

  /** What a model is offered through this caller, or without one through any. */
  contractsFor(caller?: Caller): Contract[] {
    const tools = caller ? this.listFor(caller) : [...this.#tools.values()].filter(({ hidden }) => !hidden)
    return [...tools.map((tool) => this.#contractOf(tool)), READ_RESULT]
  }

  named(name: string): ToolSpec | undefined {
    return this.#tools.get(name)
  }

  find(name: string, caller: Caller): ToolSpec | Failure {
    const tool = this.#tools.get(name)
    if (!tool) {
      const shown = name.slice(0, MAX_TOOL_NAME_LENGTH)
      const listed = this.listFor(caller).map((each) => each.name)
      return rejected('unknown_tool', `There is no tool named ${JSON.stringify(shown)}.${didYouMean(shown, listed)}`)
    }
    return this.#allows(caller, tool) ? tool : rejected('forbidden', `The caller ${caller.name} may not call ${name}`)
  }

  #contractOf(tool: ToolSpec): Contract {
    const contract = this.#contracts.get(tool) ?? contractOf(tool)
    this.#contracts.set(tool, contract)
    return contract
  }

  #allows(caller: Caller, tool: ToolSpec): boolean {
    return this.#allowlists.get(caller.name)?.some((pattern) => pattern.test(tool.name)) ?? false
  }
}

/** A tool's contract, and nothing of how it is deployed. */
export function contractOf(tool: ToolSpec): Contract {
  const { name, description, descriptionZh, tags, doc, examples, effect, hasModelOutput } = tool
  const inputSchema = published(tool.inputSchema)
  const outputSchema = tool.outputSchema && published(tool.outputSchema)
  return { name, description, descriptionZh, tags, doc, examples, effect, inputSchema, outputSchema, hasModelOutput }
}

const published = (schema: JsonSchema): JsonSchema => mapSchema(schema, (each) => without(each, [PREPROCESSED]))

/** The reverse: how a tool is invoked, without the texts and schemas that make up most of a manifest. */
export function withoutContract(tool: ToolSpec): ToolSpec {
  const { descriptionZh, doc, examples, outputSchema, resumeSchema, config, ...rest } = tool
  return { ...rest, description: '', inputSchema: {} }
}
