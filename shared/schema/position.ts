import { isObject, own } from '../json/json.ts'
import { toRegExp } from './pattern.ts'

export type JsonSchema = { readonly [keyword: string]: unknown }
export type JsonType = 'null' | 'boolean' | 'number' | 'string' | 'array' | 'object'

const EVERY_TYPE: readonly JsonType[] = ['null', 'boolean', 'number', 'string', 'array', 'object']

/** Set by the compiler where zod code reshapes a value first, so that the declared type is not the only one taken. */
export const PREPROCESSED = 'x-preprocessed'

export const typeOf = (value: unknown): JsonType =>
  value === null ? 'null' : Array.isArray(value) ? 'array' : (typeof value as JsonType)

/** A schema with its references followed: its own keywords hold, and `all` of these, and one of each of `choices`. */
interface Resolved {
  readonly keywords: JsonSchema
  readonly all: readonly Resolved[]
  readonly choices: readonly (readonly Resolved[])[]
}

/**
 * What a JSON Schema declares of one place in a value, seen through `$ref`, `allOf`, `anyOf` and `oneOf`.
 * It validates nothing: it answers what repair and defaults need to ask.
 */
export class Position {
  readonly #root: JsonSchema
  readonly #schema: Resolved
  readonly #children = new Map<string | number, Position>()
  /** The JSON types that a value here may have. */
  readonly types: readonly JsonType[]
  /** Every schema that applies here, or may. */
  readonly schemas: readonly JsonSchema[]

  constructor(root: JsonSchema, schema: Resolved = resolve(root, root)) {
    this.#root = root
    this.#schema = schema
    this.types = typesOf(schema)
    this.schemas = flatten(schema)
  }

  get names(): string[] {
    const declared = (schema: JsonSchema): unknown[] => [...Object.keys(propertiesOf(schema)), ...list(schema.required)]
    // Properties under a condition are declared too, although their types hold only sometimes.
    const conditional = this.schemas.flatMap((schema) => [schema.then, schema.else].filter(isObject))
    return [...new Set([...this.schemas, ...conditional].flatMap(declared))] as string[]
  }

  /** Whether the schema says outright that an undeclared property of this name is welcome. */
  allowsExtra(name: string): boolean {
    return this.schemas.some((schema) => extraSchema(schema, name) || schema.unevaluatedProperties)
  }

  requires(name: string): boolean {
    const holds = ({ keywords, all, choices }: Resolved): boolean =>
      list(keywords.required).includes(name) || all.some(holds) || choices.some((branches) => branches.every(holds))
    return holds(this.#schema)
  }

  /** Leaves out the branches of a union that this object's type or discriminating property rules out. */
  narrowedTo(object: Record<string, unknown>): Position {
    if (!this.schemas.some((schema) => schema.anyOf || schema.oneOf)) return this
    const fits = (branch: Resolved): boolean =>
      typesOf(branch).includes('object') && certain(branch).every((schema) => !contradicts(schema, object))
    const narrow = ({ keywords, all, choices }: Resolved): Resolved => ({
      keywords,
      all: all.map(narrow),
      choices: choices.map((branches) => (branches.some(fits) ? branches.filter(fits) : branches).map(narrow)),
    })
    return new Position(this.#root, narrow(this.#schema))
  }

  /** The position of a property, by name, or of an item, by index. */
  at(step: string | number): Position {
    const isListed = this.schemas.some((schema) =>
      typeof step === 'string' ? Object.hasOwn(propertiesOf(schema), step) : step < tupleOf(schema).length,
    )
    // Undeclared names come from the sender, and so must not fill the cache. Items past a tuple share one entry.
    if (typeof step === 'string' && !isListed) return this.#descend(step)
    const key = isListed ? step : -1
    const child = this.#children.get(key) ?? this.#descend(step)
    this.#children.set(key, child)
    return child
  }

  #descend(step: string | number): Position {
    const descend = ({ keywords, all, choices }: Resolved): Resolved[] => {
      const direct = childSchema(keywords, step)
      const parts = [...(isObject(direct) ? [resolve(direct, this.#root)] : []), ...all.flatMap(descend)]
      const branches = choices.map((each) => each.flatMap(descend)).filter((each) => each.length > 0)
      return parts.length + branches.length > 0 ? [{ keywords: {}, all: parts, choices: branches }] : []
    }
    return new Position(this.#root, descend(this.#schema)[0] ?? resolve({}, this.#root))
  }
}

function resolve(schema: unknown, root: JsonSchema, within: readonly unknown[] = []): Resolved {
  if (!isObject(schema) || within.includes(schema)) return { keywords: {}, all: [], choices: [] }
  const next = (part: unknown): Resolved => resolve(part, root, [...within, schema])
  const referred = typeof schema.$ref === 'string' ? [followPointer(schema.$ref, root)] : []
  return {
    keywords: schema,
    all: [...referred, ...list(schema.allOf)].map(next),
    choices: [schema.anyOf, schema.oneOf].filter(Array.isArray).map((branches) => branches.map(next)),
  }
}

export function followPointer(reference: string, root: JsonSchema): unknown {
  if (reference !== '#' && !reference.startsWith('#/')) return undefined
  const steps = decodeURIComponent(reference).split('/').slice(1)
  return steps.reduce<unknown>(
    (schema, step) => own(schema as JsonSchema | undefined, step.replaceAll('~1', '/').replaceAll('~0', '~')),
    root,
  )
}

function typesOf({ keywords, all, choices }: Resolved): readonly JsonType[] {
  const named = keywords.type && [keywords.type].flat().map((type) => (type === 'integer' ? 'number' : type))
  const declared = (named as JsonType[] | undefined) ?? allowedValues(keywords)?.map(typeOf) ?? EVERY_TYPE
  const limits = [
    keywords.nullable === true ? [...declared, 'null'] : declared,
    ...all.map(typesOf),
    ...choices.map((branches) => branches.flatMap(typesOf)),
  ]
  return EVERY_TYPE.filter((type) => limits.every((limit) => limit.includes(type)))
}

const flatten = ({ keywords, all, choices }: Resolved): JsonSchema[] => [
  keywords,
  ...[...all, ...choices.flat()].flatMap(flatten),
]

const certain = ({ keywords, all }: Resolved): JsonSchema[] => [keywords, ...all.flatMap(certain)]

/** Compares as text, because the object has not been repaired yet. */
const contradicts = (schema: JsonSchema, object: Record<string, unknown>): boolean =>
  Object.entries(propertiesOf(schema)).some(([name, property]) => {
    const given = own(object, name)
    if (given === undefined || typeof given === 'object' || !isObject(property)) return false
    return allowedValues(property)?.every(
      (value) => JSON.stringify(value) !== JSON.stringify(given) && `${value}` !== `${given}`,
    )
  })

function childSchema(schema: JsonSchema, step: string | number): unknown {
  if (typeof step === 'string') return own(propertiesOf(schema), step) ?? extraSchema(schema, step)
  return tupleOf(schema)[step] ?? (Array.isArray(schema.items) ? schema.additionalItems : schema.items)
}

function extraSchema({ patternProperties, additionalProperties }: JsonSchema, name: string): unknown {
  const patterns = Object.entries(isObject(patternProperties) ? patternProperties : {})
  return patterns.find(([pattern]) => toRegExp(pattern).test(name))?.[1] ?? additionalProperties
}

const list = (value: unknown): unknown[] => (Array.isArray(value) ? value : [])

const propertiesOf = ({ properties }: JsonSchema): Record<string, unknown> => (isObject(properties) ? properties : {})

const tupleOf = (schema: JsonSchema): unknown[] => list(schema.prefixItems ?? schema.items)

const allowedValues = (schema: JsonSchema): unknown[] | undefined =>
  'const' in schema ? [schema.const] : Array.isArray(schema.enum) ? schema.enum : undefined
