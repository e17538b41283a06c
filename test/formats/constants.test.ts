import { expect, test } from 'vitest'
import { toolSource } from '../support/project.ts'
import { startStack, unique } from '../support/stack.ts'

const constant = (name) => `const ${name}: ScenarioToolDefinition = {
  name: '${name}',
  definition: { description: 'A tool' },
  executor: async () => ({ success: true, data: 'ran' }),
}\n`

const app = await startStack(null, {
  'functions/alone.ts': `${constant('alone')}export const helper = () => 1`,
  'functions/named.ts': `${constant('draft1')}export ${constant('named')}`,
  'functions/listed.ts': `${constant('draft2')}${constant('listed')}export const tools = [listed]`,
  'functions/native.ts': constant('draft3') + toolSource('native'),
  // This passes on all but the default export.
  'functions/index.ts': "export * from './native.ts'",
  'functions/handled.json': [{ name: 'handled', inputSchema: { type: 'object' } }],
  'functions/handled.ts': `${constant('draft4')}export const handled = () => 'ran'`,
})

test.each(['alone', 'named', 'listed', 'native', 'handled'])('%s is a tool', async (name) => {
  expect((await app.call(name, {}, { key: unique() })).status).toBe('succeeded')
})

test.each(['draft1', 'draft2', 'draft3', 'draft4'])('%s, a constant beside an exported tool, is none', async (name) => {
  expect((await app.call(name, {}, { key: unique() })).error.code).toBe('unknown_tool')
})
