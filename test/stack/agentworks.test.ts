import { createHmac } from 'node:crypto'
import { once } from 'node:events'
import { request } from 'node:http'
import { describe, expect, test } from 'vitest'
import { ROUTER } from '../../dist/cli/local/plan.js'
import { startStack, unique } from '../support/stack.ts'

const KEY = Buffer.from('a key of twenty-four bytes or more')
const app = await startStack('pipeline', { '.env': `AGENTWORKS_WEBHOOK_SECRET=whsec_${KEY.toString('base64')}` })
const post = (body, options) => app.post('/interrupts/agentworks', body, options)
const dataOf = (reply) => JSON.parse(reply.interrupt_response.response_data)

test('the WebSocket form is answered with its own meta, digit for digit', async () => {
  const meta = '{"session_id":"s7","user_id":42,"message_id":1234567890123456789}'
  const reply = await post(`{"meta":${meta},"message_stream_reply":{"interrupt":{"id":"i1","name":"whoami"}}}`)
  expect(reply.text).toContain(`{"meta":${meta},"interrupt_response":{"interrupt_id":"i1","action":"RESPOND"`)
  expect(dataOf(reply)).toEqual({ caller: 'agent', user: '42', sessionId: 's7' })
})

test.each([
  '"id":"i","name":"echo","args":{"customer":1234567890123456789}',
  '"id":"i","name":"echo","input":{"customer":1234567890123456789}',
  '"id":7,"name":"echo","parameters":"{\\"customer\\":1234567890123456789}"',
  '"id":"i","function":{"label":"echo"},"arguments":{"customer":"1234567890123456789"}',
])('an interrupt may be spelt %s', async (members) => {
  expect(dataOf(await post(`{"pending_interrupt":{${members}}}`)).customer).toBe('1234567890123456789')
})

test('arguments that are cut off are an ERROR for the model to mend', async () => {
  expect(await app.interrupt('echo', '{"a":')).toMatchObject({
    http: 200,
    action: 'ERROR',
    data: { code: 'invalid_json' },
  })
})

test('an interrupt id is a key only with its session', async () => {
  expect((await app.interrupt('value', { kind: 'nothing' }, { session: null })).data.code).toBe('key_required')

  const before = app.effects('echo').length
  for (const session of ['a', 'a', 'b']) await app.interrupt('echo', { customer: 'c' }, { id: '0', session })
  expect(app.effects('echo')).toHaveLength(before + 2)
})

test.each([
  ['{', 'invalid_json', /not JSON/],
  ['{"pending_interrupt":{"id":"i","name":"whoami","tool_input":{"a":1}}}', 'invalid_arguments', /fields\.arguments/],
  ['[]', 'invalid_arguments', /pending_interrupt/],
  ['{"pending_interrupt":{"name":"echo"}}', 'invalid_arguments', /fields\.id/],
  ['{"pending_interrupt":{"id":"i","name":7}}', 'invalid_arguments', /fields\.name/],
])('%s is no interrupt, so there is nothing to answer', async (body, code, message) => {
  expect(await post(body)).toMatchObject({ http: 400, error: { code, message: expect.stringMatching(message) } })
})

describe('signatures', () => {
  const body = (tool = 'echo') =>
    `{ "pending_interrupt" :\n{"id":"${unique()}","name":"${tool}","args":{"customer":"\\u00FC 🎫"}} }`
  function signed(text, { age = 0, key = KEY } = {}) {
    const timestamp = String(Math.floor(Date.now() / 1000) - age)
    const signature = createHmac('sha256', key).update(`m1.${timestamp}.${text}`).digest('base64')
    const headers = {
      'webhook-id': 'm1',
      'webhook-timestamp': timestamp,
      'webhook-signature': `v1,old v1,${signature}`,
    }
    return { caller: null, headers }
  }

  test('a signed body passes as it was written, and acts as the configured caller', async () => {
    const text = body()
    expect(dataOf(await post(text, signed(text))).customer).toBe('ü 🎫')
    const outside = body('whoami')
    expect(dataOf(await post(outside, signed(outside)))).toEqual({
      code: 'forbidden',
      message: expect.stringContaining('narrow'),
    })
  })

  test('a changed byte, an old signature or another key runs nothing', async () => {
    const text = body()
    const before = app.effects().length
    expect((await post(`${text} `, signed(text))).http).toBe(401)
    expect((await post(text, signed(text, { age: 400 }))).http).toBe(401)
    expect((await post(text, signed(text, { key: 'other' }))).http).toBe(401)
    expect((await app.call('echo', text, signed(text))).http).toBe(401)
    expect(app.effects()).toHaveLength(before)
  })

  test('headers, which are not signed, cannot make a captured request run again', async () => {
    const text = body().replace('{ ', '{"session_id":"s",')
    const before = app.effects().length
    for (const user of ['u1', 'u2']) await post(text, { ...signed(text), user })
    expect(app.effects()).toHaveLength(before + 1)
  })
})

describe("API Gateway's events", () => {
  const body = '{"customer":"工单"}'
  const authorization = `Bearer ${app.stack.keys.agent}`
  test.each([
    ['a plain body and no content type', {}],
    ['a body in base64', { body: Buffer.from(body).toString('base64'), isBase64Encoded: true }],
    ['headers in any case', { headers: { AuthoriZation: authorization, 'Content-Type': 'text/plain' } }],
    ['a named stage', { rawPath: '/beta/tools/echo', requestContext: { stage: 'beta', http: { method: 'POST' } } }],
  ])('%s', async (_, change) => {
    const requestContext = { stage: '$default', http: { method: 'POST' } }
    const event = { rawPath: '/tools/echo', headers: { authorization }, body, requestContext, ...change }
    const result = JSON.parse((await app.stack.invoke(ROUTER, event)).payload)
    expect([result.statusCode, JSON.parse(result.body).output]).toEqual([200, { customer: '工单', limit: 10 }])
  })
})

test('a body that is sent in chunks, or not at all, is served like any other', async () => {
  for (const chunks of [[], ['{', '}']]) {
    const sent = request(`${app.stack.url}/tools/whoami`, {
      method: 'POST',
      headers: { authorization: `Bearer ${app.stack.keys.agent}` },
    })
    sent.flushHeaders()
    for (const chunk of chunks) sent.write(chunk)
    const [response] = await once(sent.end(), 'response')
    expect(response.resume().statusCode).toBe(200)
  }
})
