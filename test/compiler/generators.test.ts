import { expect, test } from 'vitest'
import { problemsOf } from '../support/build.ts'
import { config } from '../support/project.ts'

const native = (fields) =>
  `import { defineTool } from 'pertool'\nexport const pay = defineTool({ name: 'pay', ${fields} })`
const aime = (member) =>
  `import { BaseTool } from 'pertool/aime'\nexport class Pay extends BaseTool { id = 'pay'; description = 'Pay'; ${member} }`
const contract = { 'functions/pay.json': [{ name: 'pay', inputSchema: { type: 'object' } }] }

test.each([
  ['pay.execute', native('async *execute() {}')],
  ['pay.execute', native('*execute() {}')],
  ['pay.execute', native('execute: (async function* () {}).bind(null)')],
  ['pay.reconcile', native('execute() {}, async *reconcile() {}')],
  ['Pay.execute', aime('async *execute() {}')],
  ['Pay.execute', aime('execute = function* () {}')],
  ['pay.executor', "export const pay = { name: 'pay', definition: { description: 'Pay' }, async *executor() {} }"],
  ['pay', 'export async function* pay() {}', contract],
])('the build refuses %s when it is a generator (%#)', async (place, source, files = {}) => {
  expect(await problemsOf({ 'functions/pay.ts': source, ...files })).toContain(
    `functions/pay.ts: ${place} is a generator.`,
  )
})

test.each([
  ['a tool that is turned off', native('async *execute() {}'), config({ tools: { pay: { enabled: false } } })],
  ["a handler's helper", 'export function* pages() {}\nexport const pay = () => [...pages()]', contract],
])('%s may be a generator', async (_, source, files) => {
  expect(await problemsOf({ 'functions/pay.ts': source, ...files })).toBe('The build succeeded')
})
