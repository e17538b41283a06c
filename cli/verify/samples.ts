import { formatPath, isObject, type Json, type JsonObject, type Path } from '../../shared/json/json.ts'
import { type JsonSchema, type Position, typeOf } from '../../shared/schema/position.ts'

const MAX_DEPTH = 6
/** A longer text or list would be refused for the request's size, not by the schema. */
const MAX_LENGTH = 100_000

const FORMATS: Record<string, string> = {
  date: '2030-01-02',
  'date-time': '2030-01-02T03:04:05Z',
  email: 'verify@example.com',
  uri: 'https://example.com/',
  uuid: '3f0c1a52-7d1e-4b6a-9c35-2e8f4d6b7a10',
}

/** No repair turns one of these into another type. */
const MISFITS: Json[] = [{ wrong: true }, ['wrong'], true]

const UNDECLARED = 'not_an_argument'

/** Arguments that the schema rules out, and what is wrong with them. */
export interface Mistake {
  readonly what: string
  readonly input: Json
}

/** A guess at a valid value, for a tool without examples. Only a stand-in ever gets it. */
export function sampleOf(position: Position, depth = 0): Json {
  const schema: JsonSchema = Object.assign({}, ...position.schemas.toReversed())
  const named = schema.const ?? [schema.enum, schema.examples].flat().find((value) => value != null) ?? schema.default
  if (named !== undefined) return named as Json
  if (depth > MAX_DEPTH) return null
  const least = Number(schema.minimum ?? Number(schema.exclusiveMinimum ?? 0) + 1)
  switch (depth === 0 ? 'object' : position.types.findLast((type) => type !== 'null')) {
    case 'object': {
      const names = position.names.filter((name) => position.requires(name))
      return Object.fromEntries(names.map((name) => [name, sampleOf(position.at(name), depth + 1)]))
    }
    case 'array':
      return Array.from({ length: Number(schema.minItems ?? 0) }, (_, index) => sampleOf(position.at(index), depth + 1))
    case 'string':
      return FORMATS[String(schema.format)] ?? 'x'.repeat(Number(schema.minLength ?? 0) || 1)
    case 'number':
      return Math.min(Math.max(least, 1), Number(schema.maximum ?? Infinity))
    default:
      return position.types.includes('boolean') ? false : null
  }
}

/** Each differs from the valid arguments in one place. */
export function mistakesIn(valid: JsonObject, position: Position): Mistake[] {
  const extras = position.allowsExtra(UNDECLARED)
    ? at(undefined, position.at(UNDECLARED), [UNDECLARED])
    : [{ what: `the undeclared argument ${UNDECLARED}`, input: 1 }]
  return [
    ...within(valid, position, []),
    ...extras.map(({ what, input }) => ({ what, input: { ...valid, [UNDECLARED]: input } })),
  ]
}

function within(valid: Json | undefined, whole: Position, path: Path): Mistake[] {
  if (Array.isArray(valid) && valid.length > 0) {
    const mistakes = at(valid[0], whole.at(0), [...path, 0])
    return mistakes.map(({ what, input }) => ({ what, input: valid.with(0, input) }))
  }
  if (!isObject(valid)) return []
  const object = valid as JsonObject
  const position = whole.narrowedTo(object)
  return position.names.flatMap((name) => {
    const { [name]: value, ...without } = object
    const place = [...path, name]
    const hasDefault = position.at(name).schemas.some((schema) => 'default' in schema)
    return [
      ...(position.requires(name) && !hasDefault ? [{ what: `no ${formatPath(place)}`, input: without }] : []),
      ...at(value, position.at(name), place).map(({ what, input }) => ({ what, input: { ...object, [name]: input } })),
    ]
  })
}

function at(valid: Json | undefined, position: Position, path: Path): Mistake[] {
  const misfit = MISFITS.find((value) => !position.types.includes(typeOf(value)))
  // In a union, what one branch rules out another may take.
  const [only = {}] = position.schemas.length === 1 ? position.schemas : []
  const wrong: [string, Json | undefined][] = [['of the wrong type', misfit], ...pastLimits(only)]
  return [
    ...wrong.flatMap(([how, input]) => (input === undefined ? [] : { what: `${formatPath(path)} ${how}`, input })),
    ...within(valid, position, path),
  ]
}

function pastLimits({
  type,
  enum: listed,
  minimum,
  maximum,
  minLength,
  maxLength,
}: JsonSchema): [string, Json | undefined][] {
  const past = (limit: unknown, step: number): number | undefined =>
    typeof limit === 'number' && Number.isSafeInteger(Math.trunc(limit) + step) ? limit + step : undefined
  const text = (length: number | undefined): string | undefined =>
    type === 'string' && length !== undefined && length >= 0 && length < MAX_LENGTH ? 'x'.repeat(length) : undefined
  return [
    ['outside its enum', listed ? 'not one of them' : undefined],
    ['under its minimum', past(minimum, -1)],
    ['over its maximum', past(maximum, 1)],
    ['with a fraction', type === 'integer' ? 1.5 : undefined],
    ['too short', text(past(minLength, -1))],
    ['too long', text(past(maxLength, 1))],
  ]
}
