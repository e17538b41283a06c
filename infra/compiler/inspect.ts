import { formatPath, isObject, own, type Path } from '../../shared/json/json.ts'
import { toPlain } from '../../shared/json/plain.ts'
import { isZod } from '../../shared/schema/infer.ts'
import { isDefinedTool, type ToolDefinition } from '../../shared/tool/definition.ts'
import { secretsIn } from '../../shared/tool/template.ts'
import { SCHEMA_FIELDS } from '../../shared/tool/tool.ts'
import type { ProjectConfig } from './config.ts'
import { type Code, type Found, importOf } from './found.ts'
import { BuildError, CONFIG, collect, type Origin, problem, problemAt } from './problems.ts'
import type { Modules } from './worker.ts'
import { zodToJsonSchema } from './zod.ts'

export type Overrides = ProjectConfig['tools']

interface Exported extends Origin {
  readonly definition: ToolDefinition
  readonly code: Code
}

/** Finds the tools among modules' exports and describes them as data. Runs in the thread that loaded the modules. */
export async function inspect(modules: Modules, overrides: Overrides | undefined): Promise<Found[]> {
  // A tool that an index exports again is still one tool. The module with the fewest makes the smallest bundle.
  const byModule = modules.map(exportedBy).sort((a, b) => a.length - b.length)
  const tools = [
    ...new Map(
      byModule
        .flat()
        .reverse()
        .map((tool) => [tool.definition, tool]),
    ).values(),
  ]

  const found = collect(tools, describe)
  if (!overrides) return found
  const problems = await Promise.all(tools.map(({ definition }) => checkConfig(definition, overrides)))
  if (problems.flat().length > 0) throw new BuildError(problems.flat())
  return found
}

function exportedBy({ file, exports }: Modules[number]): Exported[] {
  return Object.entries(exports).flatMap(([name, exported]) => {
    const members: [Path, unknown][] = Array.isArray(exported)
      ? exported.map((member, index) => [[index], member])
      : [[[], exported]]
    return members.flatMap(([index, definition]) => {
      if (!isDefinedTool(definition)) return []
      const code = { imports: [importOf(name, `./${file}`, 'exported')], expression: `exported${formatPath(index)}` }
      const place = name === 'default' && index.length === 0 ? [] : [name, ...index]
      return [{ file, place, definition, code }]
    })
  })
}

function describe({ definition, ...exported }: Exported): Found {
  const data: Record<string, unknown> = {}
  const functions: string[] = []
  const schemas: Found['schemas'] = {}
  for (const [name, value] of Object.entries(definition)) {
    const field = SCHEMA_FIELDS.find((each) => each === name)
    if (value === undefined) continue
    if (field && isZod(value)) schemas[field] = { json: zodToJsonSchema(value, field, exported), isZod: true }
    else if (field && isObject(value) && !Object.values(value).some(isZod))
      schemas[field] = { json: value, isZod: false }
    else if (field) throw problem(exported, [field], 'must be a zod schema, such as z.object({ … }), or a JSON Schema')
    else if (typeof value === 'function') functions.push(name)
    else data[name] = toPlain(value)
  }
  return { ...exported, data, functions, schemas }
}

/** A string that holds a secret has no value yet, so it is checked when the tool runs. */
async function checkConfig({ name, configSchema }: ToolDefinition, overrides: Overrides): Promise<string[]> {
  const { config = {}, enabled } = own(overrides, name) ?? {}
  if (!isZod(configSchema) || enabled === false) return []
  const unfilled = new Set(secretsIn(config).map(({ path }) => formatPath(path)))
  const result = await configSchema.safeParseAsync(config)
  return (result.success ? [] : result.error.issues)
    .filter(({ path }) => !unfilled.has(formatPath(path as Path)))
    .map(({ path, message }) =>
      problemAt(CONFIG, ['tools', name, 'config', ...(path as Path)], `is not valid: ${message}`),
    )
}
