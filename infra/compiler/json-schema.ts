import { isObject, mapValues, type Path } from '../../shared/json/json.ts'
import type { JsonSchema } from '../../shared/schema/position.ts'

const HOLDS_SCHEMAS = [
  ...['items', 'prefixItems', 'additionalItems', 'unevaluatedItems', 'contains'],
  ...['additionalProperties', 'unevaluatedProperties', 'propertyNames'],
  ...['allOf', 'anyOf', 'oneOf', 'not', 'if', 'then', 'else'],
]
const NAMES_SCHEMAS = ['properties', 'patternProperties', 'dependentSchemas', '$defs', 'definitions']

/**
 * Rewrites a schema and every schema within it, from the outside in. It knows which keywords hold schemas, so a
 * property that is named like a keyword, or a default that looks like a schema, is left alone.
 */
export function mapSchema(
  schema: JsonSchema,
  rewrite: (schema: JsonSchema, path: Path) => JsonSchema,
  path: Path = [],
): JsonSchema {
  const visit = (value: unknown, at: Path): unknown => {
    if (Array.isArray(value)) return value.map((item, index) => visit(item, [...at, index]))
    return isObject(value) ? mapSchema(value, rewrite, at) : value
  }
  return mapValues(rewrite(schema, path), (value, keyword) => {
    if (HOLDS_SCHEMAS.includes(keyword)) return visit(value, [...path, keyword])
    const isMap = NAMES_SCHEMAS.includes(keyword) && isObject(value)
    return isMap ? mapValues(value, (each, name) => visit(each, [...path, keyword, name])) : value
  })
}

export const without = (schema: JsonSchema, keywords: readonly string[]): JsonSchema =>
  Object.fromEntries(Object.entries(schema).filter(([keyword]) => !keywords.includes(keyword)))

export function someSchema(schema: JsonSchema, test: (schema: JsonSchema) => boolean): boolean {
  let found = false
  mapSchema(schema, (each) => {
    found ||= test(each)
    return each
  })
  return found
}

/** Puts right two slips that real schemas are full of: `required: true` inside a property, and `default: null`. */
export const tidy = (schema: JsonSchema): JsonSchema =>
  mapSchema(schema, (each) => {
    const marked = Object.entries(isObject(each.properties) ? each.properties : {})
      .filter(([, property]) => isObject(property) && property.required === true)
      .map(([name]) => name)
    const kept = without(each, [
      ...(typeof each.required === 'boolean' ? ['required'] : []),
      ...(each.default === null ? ['default'] : []),
    ])
    const listed = Array.isArray(kept.required) ? kept.required : []
    return marked.length > 0 ? { ...kept, required: [...new Set([...listed, ...marked])] } : kept
  })
