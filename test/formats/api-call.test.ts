import { gzipSync } from 'node:zlib'
import { beforeEach, describe, expect, test } from 'vitest'
import { scenario } from '../support/aweeclaw.ts'
import { eventually } from '../support/cli.ts'
import { sendJson, startServer } from '../support/http.ts'
import { startStack, unique } from '../support/stack.ts'

const KEY = 'key/of+the service'
let answer
const api = await startServer((request, response) => answer(request, response))
const elsewhere = await startServer((_, response) => response.end())
const closed = await startServer(() => {})
closed.stop()

const call = (path, fields) => ({ executor: 'api_call', url: api.url + path, ...fields })
const app = await startStack(null, {
  '.env': `KEY=${KEY}\nBASE=${api.url}/v2/`,
  'functions/shop.json': scenario({
    lines: call('/orders/{id}/lines', { parameters: { id: 'string' } }),
    find: call('/find?q={q}&max={{max}}&fixed=a%20b', {
      parameters: { q: 'string', max: 'number', all: 'boolean', tags: 'array', locale: 'string' },
      queryParams: { all: '{all}', tag: '{tags}', key: '{{env:KEY}}' },
      headers: { 'X-Key': '{{env:KEY}}', 'X-Locale': '{locale}' },
      timeoutSeconds: 2,
    }),
    post: call('/post', {
      method: 'post',
      parameters: { text: 'string', max: 'number', all: 'boolean' },
      body: { text: '{text}', nested: [{ max: '{max}', all: '{all}', title: 'About {text}' }] },
    }),
    post_text: call('/post', {
      method: 'POST',
      parameters: { text: 'string', max: 'number' },
      body: '{"a": "<{text}>", "max": {max}}',
    }),
    post_form: call('/post', {
      method: 'POST',
      parameters: { text: 'string' },
      headers: { 'Content-Type': 'application/x-www-form-urlencoded' },
      body: 'text={text}&b=1',
    }),
    put: {
      executor: 'api_call',
      method: 'PUT',
      url: '{{env:BASE}}/things/{id}',
      parameters: { id: 'string', text: 'string' },
    },
    acting_get: call('/act', { effect: 'write' }),
    unreachable: { executor: 'api_call', method: 'POST', url: closed.url },
  }),
  'functions/typed.ts': `
    import { defineTool } from 'pertool'
    import { apiCall } from 'pertool/aweeclaw'
    import * as z from 'zod'
    export default defineTool({
      name: 'typed',
      inputSchema: z.object({ id: z.string().toUpperCase() }),
      execute: apiCall({ url: '${api.url}/typed/{id}', headers: { 'X-Key': '{{env:KEY}}' } }),
    })`,
})

beforeEach(() => {
  answer = (_, response) => sendJson(response, { ok: true })
  api.requests.length = 0
})

/** A request of a user of its own, so that no other test's unknown outcome holds it back. */
const fresh = () => ({ key: unique(), user: unique() })

async function sent(tool, input) {
  expect(await app.call(tool, input, fresh())).toMatchObject({ status: 'succeeded', output: { ok: true } })
  return api.requests.at(-1)
}

describe('templates', () => {
  test.each([
    ['7?all=1', '7%3Fall%3D1'],
    ['a/b', 'a%2Fb'],
    ['@evil.example#', '%40evil.example%23'],
    ['$$ {id} {{env:KEY}}', '%24%24%20%7Bid%7D%20%7B%7Benv%3AKEY%7D%7D'],
  ])('%s is one segment of a path', async (id, segment) => {
    expect((await sent('lines', { id })).url).toBe(`/orders/${segment}/lines`)
  })

  test.each([
    ['lines', { id: '' }],
    ['lines', { id: '.' }],
    ['lines', { id: '..' }],
    ['lines', {}],
    ['find', { locale: 'en\r\nX-Admin: 1' }],
  ])('%s refuses %j before any request', async (tool, input) => {
    expect((await app.call(tool, input)).error).toMatchObject({
      code: 'invalid_arguments',
      issues: [{ path: Object.keys(input)[0] ?? 'id' }],
    })
    expect(api.requests).toEqual([])
  })

  test('a missing optional is left out, while 0 and false are sent', async () => {
    const bare = await sent('find', { q: 'a&b=c' })
    expect(bare.url).toBe(`/find?q=a%26b%3Dc&fixed=a%20b&key=${encodeURIComponent(KEY)}`)
    expect([bare.headers['x-key'], bare.headers['x-locale']]).toEqual([KEY, undefined])
    expect((await sent('find', { max: 0, all: false, tags: ['a', 'b'] })).url).toContain(
      '?max=0&fixed=a%20b&all=false&tag=a&tag=b&',
    )

    expect(JSON.parse((await sent('post', {})).body)).toEqual({ nested: [{ title: 'About ' }] })
    expect(JSON.parse((await sent('post', { text: '"}', max: 0, all: false })).body)).toEqual({
      text: '"}',
      nested: [{ max: 0, all: false, title: 'About "}' }],
    })
  })

  test('a body written as text is encoded as its content type asks', async () => {
    expect(JSON.parse((await sent('post_text', { text: '","x":"', max: 2 })).body)).toEqual({ a: '<","x":">', max: 2 })
    expect((await sent('post_form', { text: 'a&b=2' })).body).toBe('text=a%26b%3D2&b=1')
  })

  test('without a body, the arguments that no template uses are the body; and a secret may hold the host', async () => {
    expect(await sent('put', { id: '7', text: 'new' })).toMatchObject({
      method: 'PUT',
      url: '/v2/things/7',
      body: '{"text":"new"}',
    })
  })

  test('a TypeScript tool gets its effect and its secrets from its executor', async () => {
    expect(await sent('typed', { id: 'x' })).toMatchObject({ url: '/typed/X', headers: { 'x-key': KEY } })
    expect(app.stack.manifest.tools.find(({ name }) => name === 'typed')).toMatchObject({
      effect: 'read',
      secrets: ['KEY'],
    })
  })
})

describe('a write', () => {
  test.each([
    [400, 'tool_error', 1],
    [404, 'tool_error', 1],
    [429, 'tool_error', 2],
    [408, 'outcome_unknown', 1],
    [409, 'outcome_unknown', 1],
    [502, 'outcome_unknown', 1],
    [302, 'outcome_unknown', 1],
    ['nothing', 'outcome_unknown', 1],
    ['half a reply', 'outcome_unknown', 1],
  ])(
    'that is answered %s is %s, and its duplicate makes it %i request(s), under one key',
    async (status, code, requests) => {
      answer = (_, response) => {
        if (typeof status === 'number') sendJson(response, { reason: 'words' }, status)
        else if (status === 'nothing') response.destroy()
        else response.writeHead(200, { 'content-length': 10 }).write('{', () => response.destroy())
      }
      const request = fresh()
      expect((await app.call('post', {}, request)).error.code).toBe(code)
      await app.call('post', {}, request)
      expect(api.requests.map(({ headers }) => headers['idempotency-key'])).toEqual(
        Array(requests).fill(expect.stringMatching(api.requests[0].headers['idempotency-key'])),
      )
      expect(api.requests[0].headers['idempotency-key']).toHaveLength(49)
    },
  )

  test('that never left is a plain failure', async () => {
    expect((await app.call('unreachable', {}, { key: unique() })).error).toMatchObject({
      code: 'tool_error',
      retryable: true,
    })
  })

  test('never goes over a kept connection, and a read whose kept connection is dead tries again', async () => {
    const used = new WeakSet()
    answer = (_, response) => {
      if (used.has(response.socket)) return response.destroy()
      used.add(response.socket)
      sendJson(response, { ok: true })
    }
    for (const tool of ['post', 'post', 'find', 'find']) await sent(tool, {})
    expect(api.requests.map(({ method }) => method)).toEqual(['POST', 'POST', 'GET', 'GET', 'GET'])
  })

  test.each([
    ['GBK text', { 'content-type': 'text/plain; charset=gbk' }, Buffer.from([0xb9, 0xa4, 0xb5, 0xa5]), '工单'],
    ['broken JSON', { 'content-type': 'application/json' }, '{"a":', '{"a":'],
    ['a long id', {}, '\uFEFF{"id":1234567890123456789,"price":1.10}', { id: '1234567890123456789', price: 1.1 }],
    ['gzip', { 'content-encoding': 'gzip' }, gzipSync('[1]'), [1]],
    ['bytes', { 'content-type': 'image/png' }, Buffer.from([0x89, 0]), { contentType: 'image/png', base64: 'iQA=' }],
    ['nothing', {}, '', null],
    [
      'too much',
      {},
      'x'.repeat(5_000_000),
      { truncated: true, status: 201, contentType: '', text: 'x'.repeat(200_000) },
    ],
  ])('whose reply is %s has succeeded', async (_, headers, body, output) => {
    answer = (_, response) => response.writeHead(201, headers).end(body)
    const reply = await app.call('post', {}, fresh())
    expect([reply.status, reply.output]).toEqual(['succeeded', output])
  })
})

test('a key that the service echoes in a refusal is in no reply or log', async () => {
  answer = ({ url }, response) => response.writeHead(403).end(`${'x'.repeat(965)} ${url}`)
  const reply = await app.call('find', {})
  expect(reply.error).toMatchObject({ code: 'tool_error', message: expect.stringContaining('answered 403') })
  expect([reply.text, ...app.logs].join()).not.toContain('key%2Fof')
})

test('a redirect is followed within the origin, and never out of it', async () => {
  answer = ({ url }, response) =>
    url === '/moved' ? sendJson(response, { ok: true }) : response.writeHead(301, { location: '/moved' }).end()
  expect((await sent('find', {})).url).toBe('/moved')

  answer = ({ url }, response) => response.writeHead(307, { location: elsewhere.url + url }).end()
  expect((await app.call('find', {})).error.code).toBe('tool_error')
  expect((await app.call('post', {}, fresh())).error.code).toBe('tool_error')
  expect(elsewhere.requests).toEqual([])
})

test('at the timeout the request is dropped', async () => {
  let isDropped = false
  answer = (_, response) =>
    response.on('close', () => {
      isDropped = true
    })
  expect((await app.call('find', {})).error.code).toBe('timeout')
  await eventually(() => isDropped).toBe(true)
  expect(api.requests).toHaveLength(1)
})

test('a GET that is declared a write is sent once, with its key', async () => {
  answer = (_, response) => response.destroy()
  expect((await app.call('acting_get', {}, { key: unique() })).status).toBe('outcome_unknown')
  expect(api.requests.map(({ headers }) => headers['idempotency-key'].length)).toEqual([49])
})
