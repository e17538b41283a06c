import { expect, test } from 'vitest'
import { scenario } from '../support/aweeclaw.ts'
import { sendJson, startServer } from '../support/http.ts'
import { config } from '../support/project.ts'
import { startStack } from '../support/stack.ts'

const hit = { title: 'Night trains', url: 'https://rail.example/night' }
let status = 200
const engine = await startServer(({ url }, response) => {
  const body = url.startsWith('/res/')
    ? { web: { results: [{ ...hit, description: 'Sleep' }] } }
    : { results: [{ ...hit, content: 'Sleep' }, {}] }
  sendJson(response, body, status)
})
const app = await startStack(null, {
  '.env': 'TAVILY_API_KEY=tvly-secret\nBRAVE_API_KEY=brave-secret',
  'functions/trains.json': scenario({
    trains: {
      executor: 'web_search',
      template: 'trains to {city} {{day}}',
      parameters: { city: 'string!', day: 'string' },
    },
  }),
})

async function search(provider) {
  app.write(...Object.entries(config({ search: { provider, url: `${engine.url}/`, maxResults: 1 } }))[0])
  await app.stack.reload()
  return app.call('trains', { city: '西安 & more' })
}

test('without a provider it says what to set up', async () => {
  expect((await app.call('trains', { city: 'x' })).error.message).toMatch(/add `search` to pertool\.config\.ts/)
})

const q = 'q=trains+to+%E8%A5%BF%E5%AE%89+%26+more'
test.each([
  ['searxng', { method: 'GET', url: `/search?${q}&format=json` }],
  [
    'tavily',
    {
      method: 'POST',
      url: '/search',
      headers: { authorization: 'Bearer tvly-secret' },
      body: '{"query":"trains to 西安 & more","max_results":1}',
    },
  ],
  [
    'brave',
    {
      method: 'GET',
      url: `/res/v1/web/search?${q}&count=1&text_decorations=false`,
      headers: { 'x-subscription-token': 'brave-secret', accept: 'application/json' },
    },
  ],
])('%s is asked in its own way, and answers in the one shape', async (provider, request) => {
  expect((await search(provider)).output).toEqual({
    query: 'trains to 西安 & more',
    results: [{ ...hit, snippet: 'Sleep' }],
  })
  expect(engine.requests.at(-1)).toMatchObject(request)
})

test('a SearXNG that has JSON turned off is told apart', async () => {
  status = 403
  expect((await search('searxng')).error.message).toMatch(/search\.formats/)
})
