import { describe, expect, test } from 'vitest'
import { startStack, unique } from '../support/stack.ts'

const app = await startStack('pipeline')

async function refusal(tool, body) {
  const writes = () => app.link.requests.filter(({ operation }) => operation !== 'GetItem').length
  const before = [app.effects().length, writes()]
  const reply = await app.call(tool, body, { key: unique() })
  expect(reply.status).toBe('rejected')
  expect([app.effects().length, writes()]).toEqual(before)
  return { http: reply.http, ...reply.error }
}

describe.each(['echo', 'echo_json'])('%s', (tool) => {
  test.each([
    ['a null for an optional field is absent', '"since":null,"limit":null', {}],
    ['a nullable field keeps its null', '"until":null', { until: null }],
    ['text becomes a number or a boolean', '"id":"42","everything":"false"', { id: 42, everything: false }],
    ['JSON text is parsed, but not in a string', '"tags":"[\\"red\\"]","note":"[1]"', { tags: ['red'], note: '[1]' }],
    [
      'a number for a string keeps its digits',
      '"note":1234567890123456789,"since":1.10',
      { note: '1234567890123456789', since: '1.10' },
    ],
    [
      'repair goes to every depth',
      '"lines":"[{\\"sku\\":7,\\"count\\":\\"2\\"}]"',
      { lines: [{ sku: '7', count: 2 }] },
    ],
    ['a value of no declared type is untouched', '"extra":{"a":"1","b":null}', { extra: { a: '1', b: null } }],
    ['a large float is no rounded integer', '"id":6.02e23', { id: 6.02e23 }],
  ])('%s', async (_, members, expected) => {
    const { output } = await app.call(tool, `{"customer":"c1",${members}}`)
    expect(output).toEqual({ customer: 'c1', limit: 10, ...expected })
  })

  test.each([
    ['{"customer":null}', 'customer', /a string, but got null/],
    ['{"customer":"c","everything":"maybe"}', 'everything', /true or false, but got "maybe"/],
    ['{"customer":"c","id":""}', 'id', /a number, but got ""/],
    ['{"customer":"c","id":1234567890123456789}', 'id', /1234567890123456789 is too large/],
    ['{"customer":"c","id":"9007199254740993"}', 'id', /too large/],
    ['{"customer":"c","extra":[9007199254740993]}', 'extra[0]', /too large/],
    ['{"customer":"c","dryrun":true}', 'dryrun', /Did you mean dryRun\?/],
    ['{"customer":"c","__proto__":{}}', '__proto__', /Not an argument/],
    ['{"customer":"c","lines":[{"sku":"a","count":0}]}', 'lines[0].count', /1/],
    ['[]', '', /an object, but got \[\]/],
    ['', 'customer', /Required, but missing/],
    ['""', 'customer', /Required, but missing/],
  ])('%s is refused with its place, and leaves no run and no record', async (body, path, message) => {
    const error = await refusal(tool, body)
    expect(error).toMatchObject({ http: 400, code: 'invalid_arguments', retryable: false })
    expect(error.issues).toEqual([{ path, message: expect.stringMatching(message) }])
  })
})

test('every fault is reported at once, in the message too', async () => {
  const { issues, message } = await refusal('echo', { id: 'x', colour: 1 })
  expect(issues.map(({ path }) => path).sort()).toEqual(['colour', 'customer', 'id'])
  expect(message).toMatch(/id: .*colour: .*customer: /)
})

test.each([['{"a":'], [new Uint8Array([0x7b, 0xff, 0x7d])]])(
  'a body that is not JSON is invalid_json',
  async (body) => {
    expect(await refusal('echo', body)).toMatchObject({ http: 400, code: 'invalid_json' })
  },
)

test('a tool without arguments takes an empty body, and a byte-order mark does no harm', async () => {
  expect((await app.call('whoami')).status).toBe('succeeded')
  expect((await app.call('whoami', '\uFEFF{}')).status).toBe('succeeded')
})

test('a schema that preprocesses, coerces or allows extras gets what was sent', async () => {
  const { output } = await app.call(
    'echo_transformed',
    '{"words":"a,b","at":"2026-01-02","big":12345678901234567891,"x":1}',
  )
  expect(output).toEqual({ words: ['a', 'b'], at: '2026-01-02T00:00:00.000Z', big: '12345678901234567891', x: 1 })
})

test('nesting of 64 passes and 65 does not, even inside JSON text', async () => {
  const nested = (depth) => '['.repeat(depth) + ']'.repeat(depth)
  expect((await app.call('echo', `{"customer":"c","extra":${nested(63)}}`)).status).toBe('succeeded')
  expect(await refusal('echo', `{"customer":"c","extra":${nested(64)}}`)).toMatchObject({
    http: 413,
    code: 'too_large',
  })
  expect(await refusal('echo', { customer: 'c', tags: nested(100_000) })).toMatchObject({ code: 'too_large' })
})

test('a request of 1 MiB is stored and replayed whole, and one byte more is refused', async () => {
  const customer = 'x'.repeat(2 ** 20 - '{"customer":""}'.length)
  const key = unique()
  await app.call('echo', { customer }, { key })
  const replay = await app.call('echo', { customer }, { key })
  expect([replay.replayed, replay.output.customer === customer]).toEqual([true, true])
  expect(await refusal('echo', { customer: `${customer}x` })).toMatchObject({ http: 413, code: 'too_large' })
})

test('ids that are one apart never share a fingerprint, but a repaired twin does', async () => {
  const key = unique()
  await app.call('echo', '{"customer":1234567890123456789,"id":1}', { key })
  expect((await app.call('echo', '{"customer":1234567890123456788,"id":1}', { key })).error.code).toBe('key_reused')
  expect((await app.call('echo', '{"id":"1", "customer":"1234567890123456789"}', { key })).replayed).toBe(true)
})
