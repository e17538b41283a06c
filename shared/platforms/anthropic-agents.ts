import type { HostedConfig } from '../config.ts'
import type { ExactJson } from '../json/exact.ts'
import { textOf } from '../model/answer.ts'
import { argumentsOf, at, idOf, listAt } from './fields.ts'
import { acknowledge } from './hosted.ts'
import type { Outpost, Platform } from './platforms.ts'
import { getJson, postOnly } from './request.ts'

const WAKING_EVENTS = ['session.status_idled', 'session.requires_action', 'session.status_run_started']
const EVENT_TYPES = [
  'agent.custom_tool_use',
  'user.custom_tool_result',
  'user.tool_confirmation',
  'session.status_idle',
]

/** The idle webhook can come late or never, so a session is watched for a while after each sign of life. */
const WATCH_MS = 10 * 60_000
/** No webhook is promised for a confirmation either, and a person may take a day over it. */
const CONFIRMATION_WATCH_MS = 24 * 60 * 60_000

async function sessionAt(
  sessionId: string,
  { manifest, fill }: Outpost,
): Promise<{ url: string; headers: Record<string, string> }> {
  const { apiUrl, apiKey } = manifest.platforms['anthropic-agents'] as Required<HostedConfig>
  const key = await fill(apiKey)
  // The API's documents name the first header, while its SDK sends the second.
  const headers = {
    'x-api-key': key,
    authorization: `Bearer ${key}`,
    'anthropic-version': '2026-10-21',
    'anthropic-beta': 'managed-agents-2026-04-01',
  }
  return { url: `${await fill(apiUrl)}/v1/sessions/${sessionId}`, headers }
}

export const answer: Platform['answer'] = (visit) =>
  acknowledge(visit, 'anthropic-agents', WAKING_EVENTS.includes(String(at(visit.message, 'data.type'))))

export const pending: Platform['pending'] = async (sessionId, outpost) => {
  const { url, headers } = await sessionAt(sessionId, outpost)
  const events = await allEvents(url, headers)
  const ofType = (type: string): ExactJson[] => events.filter((event) => at(event, 'type') === type)
  const answered = new Set(ofType('user.custom_tool_result').map((event) => at(event, 'custom_tool_use_id')))
  const listed = new Set(ofType('session.status_idle').flatMap((event) => listAt(event, 'stop_reason.event_ids')))
  // The first confirmation of a call is the one that counts, so it is the last into the map.
  const confirmed = new Map(
    ofType('user.tool_confirmation')
      .reverse()
      .map((event) => [at(event, 'tool_use_id'), at(event, 'result')]),
  )

  const open = ofType('agent.custom_tool_use').filter((use) => !answered.has(at(use, 'id')))
  const permitted = open.filter((use) => {
    const [id = null, permission] = [at(use, 'id'), at(use, 'evaluated_permission')]
    return permission === undefined
      ? listed.has(id)
      : permission === 'allow' || (permission === 'ask' && confirmed.get(id) === 'allow')
  })
  const user = permitted.length > 0 ? idOf(at(await getJson(url, headers), 'metadata.pertool_user')) : undefined
  const calls = permitted.map((use) => {
    const id = idOf(at(use, 'id')) ?? ''
    const call = { tool: idOf(at(use, 'name')) ?? '', arguments: argumentsOf(at(use, 'input')), user, requestKey: id }
    return { to: { custom_tool_use_id: id }, call }
  })
  const awaitsPerson = open.some((use) => at(use, 'evaluated_permission') === 'ask' && !confirmed.has(at(use, 'id')))
  return { calls, watchMs: awaitsPerson ? CONFIRMATION_WATCH_MS : WATCH_MS }
}

async function allEvents(url: string, headers: Record<string, string>): Promise<ExactJson[]> {
  const events: ExactJson[] = []
  const query = new URLSearchParams(EVENT_TYPES.map((type): [string, string] => ['types[]', type]))
  for (;;) {
    const page = await getJson(`${url}/events?${query}`, headers)
    events.push(...listAt(page, 'data'))
    const next = idOf(at(page, 'next_page'))
    if (next === undefined || next === query.get('page')) return events
    query.set('page', next)
  }
}

export const post: Platform['post'] = async (errand, to, answer, outpost) => {
  const { url, headers } = await sessionAt(errand.sessionId, outpost)
  // The API refuses an empty text block.
  const content = [{ type: 'text', text: textOf(answer) || '""' }]
  await postOnly(
    `${url}/events`,
    headers,
    JSON.stringify({ events: [{ type: 'user.custom_tool_result', ...to, content, is_error: answer.isError }] }),
  )
  return []
}
