import { expect, test } from 'vitest'
import { expectGemini } from './rules.ts'
import { exported, object, payment, route, text, tree } from './schemas.ts'

function parametersOf(inputSchema) {
  const [{ parameters }] = exported('gemini', [{ inputSchema }])[0].functionDeclarations
  expectGemini(parameters)
  return parameters
}

test.each([
  [
    { type: 'integer', exclusiveMinimum: 0 },
    { type: 'integer', minimum: 1 },
  ],
  [
    { type: 'number', exclusiveMaximum: 1 },
    { type: 'number', maximum: 1, description: '(exclusiveMaximum: 1)' },
  ],
  [{ enum: [1, 5] }, { type: 'number', minimum: 1, maximum: 5, description: '(enum: [1,5])' }],
  [
    { anyOf: [text, { type: 'null' }], description: 'Who' },
    { type: 'string', nullable: true, description: 'Who' },
  ],
  [{ oneOf: [{ const: 'a' }, { const: 'b' }] }, { type: 'string', enum: ['a', 'b'] }],
  [{ type: ['string', 'boolean'] }, { anyOf: [text, { type: 'boolean' }] }],
  [
    { type: 'string', format: 'uri' },
    { type: 'string', description: '(format: "uri")' },
  ],
  [{ type: 'object' }, { type: 'string', description: '(a JSON object, written as text)' }],
])('%j is said in keywords that Gemini has', (value, expected) => {
  expect(parametersOf(object({ value })).properties.value).toEqual(expected)
})

test('a property that is named like a keyword survives', () => {
  const names = ['additionalProperties', '$ref', 'const', 'type', 'properties', 'default', 'id', '$defs', '__proto__']
  const schema = object(Object.fromEntries(names.map((name) => [name, text])), names)
  expect(JSON.stringify(parametersOf(schema))).toBe(JSON.stringify(schema))
})

test('references are inlined, and recursion ends in JSON text', () => {
  let node = parametersOf(tree)
  for (let level = 0; level < 4; level++) node = node.properties.children.items
  expect(node).toEqual({ type: 'string', description: '(a JSON object, written as text)' })
  expect(parametersOf(route).properties.via).toEqual({ type: 'string', nullable: true })
})

test('definitions that all refer to each other stay small', () => {
  const names = [...'abcdefghij']
  const node = object(Object.fromEntries(names.map((name) => [name, { $ref: `#/$defs/${name}` }])))
  const $defs = Object.fromEntries(names.map((name) => [name, { ...node }]))
  expect(JSON.stringify(parametersOf({ ...node, $defs })).length).toBeLessThan(50_000)
})

test('a union at the top lists every argument, and a tool without any has no parameters', () => {
  expect(parametersOf(payment)).toMatchObject({ properties: { kind: { enum: ['card', 'bank'] } }, required: ['kind'] })
  expect(exported('gemini', [{}])).toEqual([{ functionDeclarations: [{ name: 'tool', description: 'A tool' }] }])
})
