import type { AgentWorksConfig } from '../../config.ts'
import { type ExactJson, parseExact, stringifyExact } from '../../json/exact.ts'
import { isObject } from '../../json/json.ts'
import type { Answer } from '../../model/answer.ts'
import { hasEnded } from '../../router/calling.ts'
import { type Refusal, respond } from '../../router/envelope.ts'
import { argumentsOf, at, idOf, malformed } from '../fields.ts'
import type { Pending, Platform } from '../platforms.ts'
import { FinalError, request } from '../request.ts'
import { isConfirmation, parseReply } from './messages.ts'

/** AgentWorks documents the answer to an interrupt but not the interrupt's own fields, so the likely names all work. */
const FIELD_NAMES = {
  id: ['interrupt_id', 'id'],
  name: ['tool_name', 'name'],
  arguments: ['arguments', 'args', 'input', 'parameters'],
}

const DELIVERS = 'pertool-delivers'

/** How long the agent may go on, after a late answer, before it asks for its next tool. */
const REPLY_TIMEOUT_MS = 60_000

/** Answers the Invoke API's `pending_interrupt` or a WebSocket's `message_stream_reply.interrupt`. */
export const answer: Platform['answer'] = async ({ message, sender, hasToken, manifest, backend, run, tell }) => {
  const config = manifest.platforms.agentworks
  const isWebSocket = at(message, 'pending_interrupt') === undefined
  const place = isWebSocket ? 'message_stream_reply.interrupt' : 'pending_interrupt'
  const { id, tool, arguments: given } = readInterrupt(at(message, place), place, config)

  const envelope = isWebSocket ? at(message, 'meta') : message
  const sessionId = idOf(at(envelope, 'session_id')) ?? sender.sessionId
  const user = hasToken ? sender.user : (idOf(at(envelope, 'user_id')) ?? sender.user)
  // Interrupt ids can start over in each session, so one without its session identifies nothing.
  const requestKey = sessionId === undefined ? sender.requestKey : idOf(id)
  const call = { caller: sender.caller, tool, arguments: given, user, sessionId, requestKey }

  const to = { id: stringifyExact(id) }
  // Nothing shows that a session is the token's user's, and pertool would post into it with the project's own key.
  const mayDeliver = !hasToken && !isWebSocket && config?.invokeUrl !== undefined && sessionId !== undefined
  const outcome = await run(call)
  if (hasEnded(outcome)) {
    const interrupt_response = responseTo(id, await tell(call, outcome))
    const reply: ExactJson = isWebSocket
      ? { meta: envelope ?? null, interrupt_response }
      : { session_id: at(message, 'session_id') ?? sessionId ?? null, interrupt_response, stream: true }
    // A sender that missed the 202 has to learn that the answer is being posted already.
    const isDelivered = mayDeliver && (await backend.errands.has('agentworks', call, to).catch(() => false))
    return new Response(stringifyExact(reply), {
      headers: { 'content-type': 'application/json', ...(isDelivered && { [DELIVERS]: 'true' }) },
    })
  }

  // The sender should come again, unless pertool takes the answer to AgentWorks itself.
  const response = respond(outcome)
  if (response.status !== 202 || !mayDeliver) return response
  const isNoted = await backend.errands.add('agentworks', call, to, outcome.callId).then(
    () => true,
    () => false,
  )
  if (isNoted) response.headers.set(DELIVERS, 'true')
  return response
}

export const post: Platform['post'] = async ({ sessionId, task }, to, late, { manifest, fill }) => {
  const config = manifest.platforms.agentworks
  if (!config?.invokeUrl) throw new Error('platforms.agentworks.invokeUrl is no longer set')
  const headers = await Promise.all(
    Object.entries(config.invokeHeaders ?? {}).map(async ([name, value]) => [name, await fill(value)]),
  )
  const body = stringifyExact({
    session_id: sessionId,
    interrupt_response: responseTo(parseExact(to.id ?? 'null', 1), late),
    stream: true,
  })
  const response = await request(await fill(config.invokeUrl), Object.fromEntries(headers), body, REPLY_TIMEOUT_MS)

  // The answer has been taken. Nobody else reads this reply, so the agent's next interrupt is pertool's to answer too.
  const user = task.kind === 'answer' ? task.call.user : undefined
  return parseReply(await readAsFarAsItGoes(response)).flatMap((reply): Pending[] => {
    if (at(reply, 'pending_interrupt') === undefined) return []
    try {
      const { id, ...call } = readInterrupt(at(reply, 'pending_interrupt'), 'pending_interrupt', config)
      return [{ to: { id: stringifyExact(id) }, call: { ...call, user, requestKey: idOf(id) } }]
    } catch (error) {
      throw new FinalError(
        `The answer was taken, but the run now waits for something that pertool cannot answer. ${(error as Error).message}`,
      )
    }
  })
}

async function readAsFarAsItGoes({ body }: Response): Promise<string> {
  const chunks: Uint8Array[] = []
  try {
    for await (const chunk of body ?? []) chunks.push(chunk)
  } catch {
    // A stream may stay open after its interrupt, until the timeout ends it.
  }
  return Buffer.concat(chunks).toString()
}

function readInterrupt(
  interrupt: ExactJson | undefined,
  place: string,
  config: AgentWorksConfig | undefined,
): { id: ExactJson; tool: string; arguments: string } {
  const refuse = (path: string, message: string): Refusal => malformed('interrupt', path, message)
  if (!isObject(interrupt)) throw refuse('', 'Expected pending_interrupt, or message_stream_reply.interrupt')
  if (isConfirmation(interrupt))
    throw refuse(place, 'It asks a person for a confirmation, not a tool for its result, so nothing was run')

  const [id, tool, given] = (['id', 'name', 'arguments'] as const).map((field) =>
    [config?.fields?.[field] ?? [], FIELD_NAMES[field]]
      .flat()
      .map((name) => at(interrupt, name))
      .find((value) => value !== undefined),
  )
  const advice = 'If the interrupt has it under another name, set platforms.agentworks.fields'
  if (id === undefined || idOf(id) === undefined) throw refuse(`${place}.interrupt_id`, `Required. ${advice}.id`)
  if (typeof tool !== 'string') throw refuse(`${place}.tool_name`, `Required. ${advice}.name`)
  // Running without arguments that were sent under some other name could do far more than was asked.
  const stray = Object.keys(interrupt).find((key) => given === undefined && mayHoldArguments(interrupt[key], tool))
  if (stray !== undefined)
    throw refuse(`${place}.${stray}`, 'May hold the arguments. If so, name it in platforms.agentworks.fields.arguments')
  return { id, tool, arguments: argumentsOf(given) }
}

const mayHoldArguments = (value: ExactJson | undefined, tool: string): boolean =>
  isObject(value)
    ? Object.values(value).some((member) => member !== tool)
    : typeof value === 'string' && /^\s*\{\s*"/.test(value)

const responseTo = (id: ExactJson, { isError, value }: Answer): ExactJson => ({
  interrupt_id: id,
  action: isError ? 'ERROR' : 'RESPOND',
  response_data: JSON.stringify(value),
})
