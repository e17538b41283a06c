// Rows as an earlier release wrote them. They are never written anew: a new format gets a file of its own.
import { beforeAll, expect, test } from 'vitest'
import { startStack } from '../support/stack.ts'

const app = await startStack('released')
const who = { user: '李', session: 's1' }

beforeAll(async () => {
  for (const [TableName, rows] of Object.entries(JSON.parse(app.read('format-1.json'))))
    for (const Item of rows) await app.link.dynamodb('PutItem', { TableName, Item })
})

test.each([
  ['its business key', 'refund', '单1', 'another'],
  ['its request key', 'pay', 'paid', 'a'],
])('a call in format 1 is found by %s, and not run again', async (_, tool, order, key) => {
  expect(await app.call(tool, { order }, { ...who, key })).toMatchObject({ replayed: true, output: `paid ${order}` })
  expect(app.effects(order)).toEqual([])
})

test('an unknown outcome in format 1 is still listed, and not run again', async () => {
  const { call_id, status } = await app.call('pay', { order: 'lost', dies: true }, { ...who, key: 'b' })
  expect(status).toBe('outcome_unknown')
  expect((await app.get('/calls?status=outcome_unknown', { caller: 'operator' })).calls).toMatchObject([{ call_id }])
  expect(app.effects('lost')).toEqual([])
})

test('a suspended call in format 1 resumes past its finished step', async () => {
  const { call_id, version } = await app.call('ask', { order: 'asked' }, { ...who, key: 'a' })
  const { output } = await app.post(`/calls/${call_id}/resume?version=${version}`, { answer: 'yes' })
  expect(output).toEqual({ paid: 'paid asked', answer: 'yes' })
  expect(app.effects('asked')).toEqual([])
})

test("a store's value in format 1 is read", async () => {
  expect((await app.call('note', {})).output).toEqual({ text: '你好' })
})
