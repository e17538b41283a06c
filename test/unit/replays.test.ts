import { expect, test } from 'vitest'
import { Replays } from '../../shared/ledger/replays.ts'

const entry = (fields, row) => ({ record: { state: { name: 'succeeded', output: 'ok' }, ...fields }, row: { ...row } })

test.each([
  ['until its record expires', { expiresAt: 1000 }, 1000],
  ['for five minutes, if its record is kept for good', {}, 300_000],
])('a call is remembered %s', (_, fields, endsAt) => {
  const replays = new Replays()
  const call = entry(fields)
  replays.note('key', call, 0)
  expect([replays.get('key', endsAt - 1), replays.get('key', endsAt)]).toEqual([call, undefined])
})

test.each([
  ['that may still change', entry({ state: { name: 'released' } })],
  ['with a large result', entry({ state: { name: 'succeeded', output: 'x'.repeat(10_000) } })],
])('a call %s is not', (_, call) => {
  const replays = new Replays()
  replays.note('key', call, 0)
  expect(replays.get('key', 0)).toBeUndefined()
})

test('the oldest make way', () => {
  const replays = new Replays()
  const keys = Array.from({ length: 300 }, (_, index) => `key${index}`)
  for (const key of keys) replays.note(key, entry({}), 0)
  expect(keys.filter((key) => replays.get(key, 0))).toEqual(keys.slice(-256))
})
