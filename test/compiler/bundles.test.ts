import { expect, test } from 'vitest'
import { build, codeOf, sourcesOf } from '../support/build.ts'
import { createProject, toolSource } from '../support/project.ts'

const schema = 'inputSchema: z.object({ id: z.string(), at: z.number().default(() => Math.random()) })'
const files = {
  'functions/read.ts': toolSource('read', `${schema}, execute: () => 'the words of read'`),
  'functions/named.ts': toolSource('named', schema).replace('* as z', '{ z, ZodError }'),
  'functions/json.ts': toolSource('json', "inputSchema: { properties: { to: { type: 'string', format: 'email' } } }"),
  'functions/secret.ts': toolSource('secret', "secrets: ['KEY']"),
  'functions/write.ts': toolSource('write', `${schema}, effect: 'write', secrets: ['KEY'], store: 'notes'`),
}
const { tools, router } = await build(createProject(null, files))

const clientsOf = (bundle) =>
  [...new Set(sourcesOf(bundle).flatMap((path) => /@aws-sdk\/client-([\w-]+)/.exec(path)?.[1] ?? []))].sort()

test.each([
  ['read', 150_000, []],
  ['named', 150_000, []],
  ['json', 150_000, []],
  ['secret', 450_000, ['secrets-manager']],
  ['write', 450_000, ['dynamodb', 'secrets-manager']],
])('%s stays under %i bytes, with only the clients %j', (name, budget, clients) => {
  const bundle = tools.get(name)
  expect(bundle.bytes).toBeLessThan(budget)
  expect(clientsOf(bundle)).toEqual(clients)
  expect(
    sourcesOf(bundle).filter((path) => /\/hono\/|ajv\/dist\/(core|compile\/index)|credential-provider/.test(path)),
  ).toEqual([])
  expect(sourcesOf(bundle).filter((path) => path.includes('functions/'))).toEqual([`../functions/${name}.ts`])
})

test("the router holds no tool's code", () => {
  expect(codeOf(tools.get('read'))).toContain('the words of read')
  expect([...router.files.keys()].map((name) => codeOf(router, name)).join()).not.toContain('the words of read')
  expect(sourcesOf(router).filter((path) => path.includes('functions/'))).toEqual([])
})

test('the router loads the MCP SDK, with its zod, only for that door', () => {
  const loadedAtStart = new Set(['index.mjs'])
  for (const name of loadedAtStart) {
    for (const [, chunk] of codeOf(router, name).matchAll(/(?:from|import) ?"\.\/([^"]+\.mjs)"/g))
      loadedAtStart.add(chunk)
  }
  const isHeavy = (path) => /\/zod\/|modelcontextprotocol/.test(path)
  const sources = [...loadedAtStart].flatMap((name) => JSON.parse(codeOf(router, `${name}.map`)).sources)
  expect([sources.some(isHeavy), sourcesOf(router).some(isHeavy)]).toEqual([false, true])
})

test('a bundle is the same in another folder, and whatever happens to the other tools', async () => {
  const again = await build(
    createProject(null, {
      ...files,
      'functions/added.ts': toolSource('added', "inputSchema: { properties: { n: { type: 'integer' } } }"),
      'functions/secret.ts': toolSource('secret', "secrets: ['OTHER']"),
    }),
  )
  expect([...tools].filter(([name, { hash }]) => again.tools.get(name).hash !== hash).map(([name]) => name)).toEqual([
    'secret',
  ])
})
