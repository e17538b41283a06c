import { Ajv2020 } from 'ajv/dist/2020.js'
import addFormats from 'ajv-formats'
import { toStrictJsonSchema } from 'openai/lib/transform'
import { expect } from 'vitest'

const createAjv = () => addFormats(new Ajv2020({ strict: false, logger: false, code: { optimize: false } }))
const ajv = createAjv()

/** Throws unless the schema is valid in draft 2020-12 and its references resolve. */
export const compile = (schema) => ajv.compile(schema)

const childrenOf = ({ properties = {}, $defs = {}, anyOf = [], items }) =>
  [...Object.values(properties), ...Object.values($defs), ...anyOf, items].filter(Boolean)

const everySchema = (schema) => [schema, ...childrenOf(schema).flatMap(everySchema)]

export function expectPlainTop(schema) {
  compile(schema)
  expect(schema).toMatchObject({ type: 'object', properties: {} })
  for (const keyword of ['anyOf', 'oneOf', 'allOf', 'not', 'enum', '$ref']) expect(schema[keyword]).toBeUndefined()
}

export function expectStrict(schema) {
  expectPlainTop(schema)
  // OpenAI's own SDK throws on what strict mode lacks.
  toStrictJsonSchema(schema)
  for (const each of everySchema(schema)) {
    expect(each.type ?? each.anyOf ?? each.$ref).toBeDefined()
    if (each.$ref) expect(Object.keys(each)).toEqual(['$ref'])
    if (![each.type].flat().includes('object')) continue
    expect([each.required, each.additionalProperties]).toEqual([Object.keys(each.properties), false])
  }
}

const GEMINI_COMMON = ['type', 'title', 'description', 'nullable', 'default']
const GEMINI_KEYWORDS = {
  string: ['enum', 'format', 'minLength', 'maxLength', 'pattern'],
  number: ['minimum', 'maximum'],
  integer: ['minimum', 'maximum'],
  boolean: [],
  array: ['items', 'minItems', 'maxItems'],
  object: ['properties', 'required'],
}

export function expectGemini(schema) {
  expectPlainTop(schema)
  for (const each of everySchema(schema)) {
    const allowed = each.anyOf ? ['anyOf'] : [...GEMINI_COMMON, ...GEMINI_KEYWORDS[each.type]]
    expect(allowed).toEqual(expect.arrayContaining(Object.keys(each)))
    for (const value of each.enum ?? []) expect(value).toMatch(/./)
    if (each.type === 'array') expect(each.items).toBeDefined()
    if (each.type !== 'object') continue
    expect(Object.keys(each.properties)).not.toEqual([])
    expect(Object.keys(each.properties)).toEqual(expect.arrayContaining(each.required ?? []))
  }
}

/** Gives a validator for the schema at a place in an OpenAPI document. */
export function schemasIn(document) {
  const validator = createAjv().addSchema(document, 'api', undefined, false)
  return (...steps) => {
    const pointer = steps.map((step) => encodeURIComponent(String(step).replaceAll('/', '~1'))).join('/')
    return validator.compile({ $ref: `api#/${pointer}` })
  }
}

export function expectReferencesResolve(document) {
  for (const [, reference] of JSON.stringify(document).matchAll(/"\$ref":"([^"]*)"/g)) {
    const steps = reference.split('/').slice(1)
    expect(
      steps.reduce((value, step) => value?.[step], document),
      reference,
    ).toBeDefined()
  }
}
