import * as z from 'zod'
import { digest } from '../../shared/json/digest.ts'
import { formatPath, type JsonObject } from '../../shared/json/json.ts'
import type { ToolSpec } from '../../shared/manifest.ts'
import { type JsonSchema, Position } from '../../shared/schema/position.ts'
import { didYouMean } from '../../shared/schema/suggest.ts'
import { namesIn, secretsIn } from '../../shared/tool/template.ts'
import { SCHEMA_FIELDS, type SchemaField } from '../../shared/tool/tool.ts'
import { type Precompiled, precompile } from './ajv.ts'
import type { ProjectConfig } from './config.ts'
import type { Code, Found } from './found.ts'
import { CONFIG, type Origin, parseOrThrow, problem } from './problems.ts'
import { settings, toolName } from './settings.ts'

/** A tool that has passed every check, with all that its bundle is made from. */
export interface CheckedTool {
  readonly spec: ToolSpec
  readonly code: Code
  /** A schema that is not precompiled is zod, and is taken from the definition. */
  readonly schemas: Partial<Record<SchemaField, { readonly json: JsonSchema; readonly precompiled?: Precompiled }>>
}

const NO_ARGUMENTS = { type: 'object', properties: {} }

const func = z.function()
const definition = settings.extend({
  name: toolName,
  // Schemas are checked apart. They stand here to be suggested for a misspelt field.
  ...Object.fromEntries(SCHEMA_FIELDS.map((field) => [field, z.undefined().optional()])),
  execute: func,
  authorize: func.optional(),
  toModelOutput: func.optional(),
  idempotencyKey: z.union([z.string(), func], 'expected a template or a function').optional(),
})

export function checkTool(found: Found, overrides: ProjectConfig['tools'][string] = {}): CheckedTool {
  const standIns = Object.fromEntries(found.functions.map((name) => [name, () => {}]))
  const { execute, authorize, toModelOutput, ...own } = parseOrThrow(definition, { ...found.data, ...standIns }, found)
  const { enabled, inputSchema, outputSchema, ...overridden } = overrides
  const { idempotencyKey, ...fields } = { ...own, ...JSON.parse(JSON.stringify(overridden)) } as typeof own &
    typeof overridden
  const inConfig: Origin = { ...CONFIG, place: ['tools', own.name] }
  const originOf = (field: string): Origin => (field in overrides ? inConfig : found)

  const schemas: CheckedTool['schemas'] = {}
  for (const field of SCHEMA_FIELDS) {
    const replaced = { inputSchema, outputSchema, configSchema: undefined }[field]
    const { json, isZod } = replaced ? { json: replaced, isZod: false } : (found.schemas[field] ?? {})
    const schema = json ?? (field === 'inputSchema' ? NO_ARGUMENTS : undefined)
    const { file, place } = originOf(field)
    if (schema)
      schemas[field] = {
        json: schema,
        precompiled: isZod ? undefined : precompile(schema, { file, place: [...place, field] }),
      }
  }

  const spec: ToolSpec = {
    description: '',
    effect: 'write',
    tags: [],
    hidden: false,
    scopes: [],
    timeoutSeconds: 20,
    memoryMb: 512,
    ...fields,
    file: found.file,
    inputSchema: schemas.inputSchema?.json ?? NO_ARGUMENTS,
    outputSchema: schemas.outputSchema?.json,
    businessKey: typeof idempotencyKey === 'function' || idempotencyKey,
    secrets: [
      ...new Set([...(fields.secrets ?? []), ...secretsIn(fields.config ?? {}).map(({ name }) => name)]),
    ].sort(),
    functionName: functionNameOf(own.name),
  }

  const input = new Position(spec.inputSchema)
  if (!input.types.includes('object'))
    throw problem(originOf('inputSchema'), ['inputSchema'], 'must describe an object')
  checkBusinessKey(spec, input, originOf('idempotencyKey'))
  checkConfig(spec.config ?? {}, schemas.configSchema?.precompiled, inConfig)
  if ((spec.provisioned ?? 0) > (spec.concurrency ?? Infinity)) {
    throw problem(originOf('provisioned'), ['provisioned'], `must not be more than concurrency (${spec.concurrency})`)
  }
  return { spec, code: found.code, schemas }
}

function checkBusinessKey({ businessKey, effect }: ToolSpec, input: Position, origin: Origin): void {
  const fail = (message: string): Error => problem(origin, ['idempotencyKey'], message)
  if (businessKey !== undefined && effect === 'read') {
    throw fail("does nothing on a read, which runs every time. Use effect: 'idempotent', or leave the key out.")
  }
  if (typeof businessKey !== 'string') return
  if (namesIn(businessKey, 'secret').length > 0) throw fail('cannot use a secret')
  const used = namesIn(businessKey, 'argument')
  if (used.length === 0) {
    throw fail(
      `is ${JSON.stringify(businessKey)} for every call. Put an argument's name in braces, as in '{order_id}'.`,
    )
  }
  const stranger = used.find((name) => !input.names.includes(name) && !input.names.includes(name.split('.')[0] ?? ''))
  if (stranger) {
    throw fail(
      `uses {${stranger}}, which is not a parameter.${didYouMean(stranger, input.names, (name) => `{${name}}`)}`,
    )
  }
}

function checkConfig(config: JsonObject, schema: Precompiled | undefined, origin: Origin): void {
  if (!schema || schema.validate(config)) return
  const unfilled = secretsIn(config).map(({ path }) => formatPath(path.map(String)))
  for (const { instancePath, message } of schema.validate.errors ?? []) {
    const path = instancePath.split('/').slice(1)
    if (!unfilled.includes(formatPath(path))) throw problem(origin, ['config', ...path], `is not valid: ${message}`)
  }
}

/** At most 32 characters. A name that had to be cut or changed ends in a hash of the whole, to stay unique. */
const functionNameOf = (name: string): string =>
  /^[\w-]{1,32}$/.test(name) ? name : `${name.replaceAll('.', '_').slice(0, 23)}-${digest(name).slice(0, 8)}`
