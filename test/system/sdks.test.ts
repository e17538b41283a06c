// The stand-ins that pertool is tested against, held to the platforms' own SDKs. OpenAI's needs Node 22 or later.
import Anthropic from '@anthropic-ai/sdk'
import OpenAI from 'openai'
import { expect, test } from 'vitest'
import { API_KEY, anthropicWebhook, openAiWebhook, signed, startHosted, WEBHOOK_SECRET } from '../support/hosted.ts'

const hosted = await startHosted()

test("OpenAI's SDK accepts the stand-in's webhook, reads its session and posts a result to it", async () => {
  const client = new OpenAI({ apiKey: API_KEY, baseURL: `${hosted.url}/v1`, maxRetries: 0 })
  const { body, headers } = signed(openAiWebhook('s1'))
  expect((await client.webhooks.unwrap(body, headers, WEBHOOK_SECRET)).data.id).toBe('s1')
  await expect(client.webhooks.unwrap(`${body} `, headers, WEBHOOK_SECRET)).rejects.toThrow(/signature/)

  const action = { type: 'function_call', turn_id: 't', call_id: 'c', name: 'add', arguments: {} }
  hosted.sessions.s1 = { items: [action] }
  expect((await client.beta.agents.sessions.retrieve('s1')).required_actions).toEqual([action])
  const result = { type: 'agent.session.input.tool_result', turn_id: 't', call_id: 'c', success: true, output: '2' }
  await client.beta.agents.sessions.events.create('s1', { events: [result] })
  expect(hosted.sessions.s1).toMatchObject({ items: [], results: [result] })
})

test("Anthropic's SDK accepts the stand-in's webhook, pages through its events and posts a result to it", async () => {
  const client = new Anthropic({ apiKey: API_KEY, baseURL: hosted.url, maxRetries: 0 })
  const { body, headers } = signed(anthropicWebhook('s2'))
  expect(client.beta.webhooks.unwrap(body, { headers, key: WEBHOOK_SECRET }).data.session_id).toBe('s2')

  const uses = ['a', 'b', 'c'].map((id) => ({ type: 'agent.custom_tool_use', id, name: 'add', input: {} }))
  hosted.sessions.s2 = { items: [...uses, { type: 'agent.message' }], metadata: { pertool_user: 'ann' } }
  expect(await Array.fromAsync(client.beta.sessions.events.list('s2', { types: ['agent.custom_tool_use'] }))).toEqual(
    uses,
  )
  expect((await client.beta.sessions.retrieve('s2')).metadata).toEqual({ pertool_user: 'ann' })
  const result = {
    type: 'user.custom_tool_result',
    custom_tool_use_id: 'a',
    content: [{ type: 'text', text: '2' }],
    is_error: false,
  }
  await client.beta.sessions.events.send('s2', { events: [result] })
  expect(hosted.sessions.s2.results).toEqual([result])
})
