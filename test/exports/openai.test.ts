import fc from 'fast-check'
import { expect, test } from 'vitest'
import { pertool } from '../support/cli.ts'
import { toolSource } from '../support/project.ts'
import { startStack } from '../support/stack.ts'
import { compile, expectPlainTop, expectStrict } from './rules.ts'
import { exported, object, payment, text, tree } from './schemas.ts'

const functionOf = (inputSchema, fields, notes) => exported('openai', [{ inputSchema, ...fields }], notes)[0].function

test("an optional property inside an array's items is required and nullable, and extras are forbidden", () => {
  const line = object({ sku: text, size: { enum: ['s', 'm'], default: 's' } }, ['sku'])
  const { strict, parameters } = functionOf(object({ lines: { type: 'array', items: line } }))
  expectStrict(parameters)
  expect([strict, parameters.properties.lines.type]).toEqual([true, ['array', 'null']])
  expect(parameters.properties.lines.items.properties).toEqual({
    sku: text,
    size: { type: ['string', 'null'], enum: ['s', 'm', null], description: '(default: "s")' },
  })
})

test('the Responses API gets the same functions, flat', () => {
  expect(exported('openai-responses', [{ inputSchema: tree }])).toEqual([{ type: 'function', ...functionOf(tree) }])
})

test.each([
  [{ type: 'object' }, 'takes properties of any name'],
  [object({ a: text }, [], { additionalProperties: text }), 'takes properties of any name'],
  [{}, 'may be any value'],
  [{ type: 'array', items: text, uniqueItems: true }, 'uses uniqueItems'],
  [{ type: 'string', format: 'uri' }, 'has the format uri'],
  [{ type: 'string', pattern: '^(?!x)' }, 'lookaround'],
  [{ oneOf: [{ type: 'number' }, { type: 'integer' }] }, 'may overlap'],
  [{ allOf: [object({ a: text }, [], { additionalProperties: false }), object({ b: text })] }, 'uses allOf'],
  [{ type: ['string', 'null'] }, 'may be null or left out'],
  [{ enum: Array.from({ length: 1000 }, (_, n) => n) }, '1001 enum values'],
])('case %# is not strict, keeps its schema, and says why', (value, reason) => {
  const notes = []
  const { strict, parameters } = functionOf(object({ value }), {}, notes)
  expect([strict, parameters, notes]).toEqual([false, object({ value }), [expect.stringContaining(reason)]])
})

test('a read is strict with an optional argument that takes null', () => {
  expect(functionOf(object({ value: { type: ['string', 'null'] } }), { effect: 'read' }).strict).toBe(true)
})

test('a union at the top becomes an object that takes the same arguments', () => {
  const { strict, parameters } = functionOf(payment)
  expectPlainTop(parameters)
  expect([strict, Object.keys(parameters.properties)]).toEqual([false, ['kind', 'number', 'memo', 'iban']])
  const samples = [{ kind: 'card', number: '1' }, { kind: 'bank', iban: 'x' }, { kind: 'card', iban: 'x' }, {}]
  expect(samples.map((sample) => compile(parameters)(sample))).toEqual([true, true, false, false])
})

/** Values that fit a strict schema. Past some depth, arrays are empty, which ends a recursion. */
function valuesOf(schema, root = schema, depth = 0) {
  const next = (inner) => valuesOf(inner, root, depth + 1)
  if (schema.$ref) return next(root.$defs[schema.$ref.split('/')[2]])
  if (schema.anyOf) return fc.oneof(...schema.anyOf.map(next))
  if (schema.enum) return fc.constantFrom(...schema.enum)
  if (Array.isArray(schema.type)) return fc.oneof(...schema.type.map((type) => next({ ...schema, type })))
  if (schema.type === 'array') return depth > 8 ? fc.constant([]) : fc.array(next(schema.items), { maxLength: 2 })
  if (schema.type === 'object') {
    return fc.record(Object.fromEntries(Object.entries(schema.properties).map(([name, each]) => [name, next(each)])))
  }
  const scalars = { null: fc.constant(null), boolean: fc.boolean(), string: fc.string() }
  return scalars[schema.type] ?? fc.integer({ min: 1, max: 9 })
}

test('the stack accepts whatever fits the strict schema', async () => {
  const read = { annotations: { readOnlyHint: true } }
  const mixed = {
    allOf: [{ $ref: '#/$defs/base' }, object({ payment, owner: { $ref: '#/$defs/base', description: 'Who' } })],
    $defs: { base: object({ id: { type: 'integer' }, level: { const: 3 }, rush: { type: 'boolean' } }, ['id']) },
  }
  const app = await startStack(null, {
    'functions/all.json': [
      { name: 'tree', inputSchema: tree, ...read },
      { name: 'mixed', inputSchema: mixed, ...read },
    ],
    'functions/all.ts': 'export const tree = () => 1, mixed = () => 1',
    'functions/order.ts': toolSource(
      'order',
      `inputSchema: z.object({
        lines: z.array(z.strictObject({ sku: z.string(), count: z.int().positive().default(1), note: z.string().optional() })),
        size: z.preprocess((value) => value, z.enum(['s', 'm'])).optional(),
        to: z.discriminatedUnion('kind', [
          z.object({ kind: z.literal('home'), floor: z.number().optional() }),
          z.object({ kind: z.literal('shop'), id: z.string().nullable() }),
        ]).optional(),
      })`,
    ),
  })
  const tools = JSON.parse((await pertool(app, ['export', '--format', 'openai'])).stdout).slice(0, -1)
  expect(tools).toHaveLength(3)
  for (const { name, parameters } of tools.map((tool) => tool.function)) {
    expectStrict(parameters)
    for (const input of fc.sample(valuesOf(parameters), { numRuns: 25, seed: 1 })) {
      expect(compile(parameters)(input)).toBe(true)
      expect((await app.call(name, input)).error, JSON.stringify(input)).toBeUndefined()
    }
  }
})
