import { expect, test } from 'vitest'
import { sendJson, startServer } from '../support/http.ts'
import { toolSource } from '../support/project.ts'
import { startStack, unique } from '../support/stack.ts'

const service = await startServer(({ url }, response) =>
  url.startsWith('/v1/')
    ? sendJson(response, { status: 'plus', region: 'us', total: 1200, next: url })
    : response.writeHead(404).end(`Cannot POST ${url}`),
)
const viaApi = (name, options) => `
  import { defineTool } from 'pertool'
  import { apiCall } from 'pertool/aweeclaw'
  export default defineTool({ name: '${name}', execute: apiCall(${JSON.stringify(options)}) })`

const app = await startStack(null, {
  '.env': [
    `NOTIFY_URL=${service.url}/services/T01/x9Kq2LmP0aZr?sig=s1g&mode=fast`,
    'REGION=us',
    'ACCOUNT=1200',
    'PIN=7391',
    'DATABASE_URL=postgres://app:pw1@db/shop',
    `LOGIN='{"username":"app","password":"opensesame"}'`,
  ].join('\n'),
  'functions/notify.ts': viaApi('notify', { method: 'POST', url: '{{env:NOTIFY_URL}}' }),
  'functions/balance.ts': viaApi('balance', { url: `${service.url}/v1/{{env:REGION}}/{{env:ACCOUNT}}` }),
  'functions/quote.ts': toolSource(
    'quote',
    `secrets: ['PIN', 'DATABASE_URL', 'LOGIN'],
    execute: (_, { secrets }) => [+secrets.PIN, new URL(secrets.DATABASE_URL).password, JSON.parse(secrets.LOGIN)]`,
  ),
})

test("a 404 that quotes a secret URL's path and query gives no token away", async () => {
  const reply = await app.call('notify', {}, { key: unique() })
  expect(reply.error.message).toContain('Cannot POST [REDACTED]?sig=[REDACTED]&mode=fast')
  expect([reply.text, ...app.logs, JSON.stringify(await app.link.rows())].join()).not.toMatch(/x9Kq2LmP0aZr|=s1g/)
})

test('short settings leave a result whole', async () => {
  const { output } = await app.call('balance', {}, { key: unique() })
  expect(output).toEqual({ status: 'plus', region: 'us', total: 1200, next: '/v1/us/1200' })
})

test("a short credential, a URL's short password and a JSON secret's password are taken out", async () => {
  const { output } = await app.call('quote', {})
  expect(output).toEqual(['[REDACTED]', '[REDACTED]', { username: 'app', password: '[REDACTED]' }])
})
