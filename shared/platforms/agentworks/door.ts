import type { ToolCall } from '../../call/call.ts'
import { invalid, type Outcome } from '../../call/outcome.ts'
import type { AgentWorksConfig } from '../../config.ts'
import { Digits, type ExactJson, stringifyExact } from '../../json/exact.ts'
import { isObject } from '../../json/json.ts'
import { Refusal, respond } from '../../router/envelope.ts'
import { argumentAt } from '../../tool/template.ts'
import type { Visit } from '../platforms.ts'

/** AgentWorks documents the answer to an interrupt but not the interrupt's own fields, so the likely names all work. */
const FIELD_NAMES = {
  id: ['interrupt_id', 'id'],
  name: ['tool_name', 'name'],
  arguments: ['arguments', 'args', 'input', 'parameters'],
}

/** Answers the Invoke API's `pending_interrupt` or a WebSocket's `message_stream_reply.interrupt`. */
export async function answer({ message, sender, manifest, run }: Visit): Promise<Response> {
  const isWebSocket = at(message, 'pending_interrupt') === undefined
  const place = isWebSocket ? 'message_stream_reply.interrupt' : 'pending_interrupt'
  const interrupt = at(message, place)
  if (!isObject(interrupt)) throw malformed('', 'Expected pending_interrupt, or message_stream_reply.interrupt')

  const field = fieldReader(interrupt, manifest.platforms.agentworks?.fields)
  const id = field('id')
  const name = field('name')
  if (textOf(id) === undefined) throw malformed(`${place}.interrupt_id`, missing('id'))
  if (typeof name !== 'string') throw malformed(`${place}.tool_name`, missing('name'))

  const envelope = isWebSocket ? at(message, 'meta') : message
  const sessionId = textOf(at(envelope, 'session_id')) ?? sender.sessionId
  const given = field('arguments') ?? null
  // Running without arguments that were sent under some other name could do far more than was asked.
  const stray = given === null && Object.keys(interrupt).find((key) => mayHoldArguments(interrupt[key], name))
  if (stray)
    throw malformed(
      `${place}.${stray}`,
      'May hold the arguments. If so, name it in platforms.agentworks.fields.arguments',
    )
  const call: ToolCall = {
    caller: sender.caller,
    tool: name,
    arguments: typeof given === 'string' ? given : stringifyExact(given),
    user: textOf(at(envelope, 'user_id')) ?? sender.user,
    sessionId,
    // Interrupt ids can start over in each session, so one without its session identifies nothing.
    requestKey: sessionId === undefined ? sender.requestKey : textOf(id),
  }

  const outcome = await run(call)
  const result = resultOf(outcome)
  if (!result) return respond(outcome)
  const interrupt_response = { interrupt_id: id ?? null, ...result }
  const reply: ExactJson = isWebSocket
    ? { meta: envelope ?? null, interrupt_response }
    : { session_id: at(message, 'session_id') ?? sessionId ?? null, interrupt_response, stream: true }
  return new Response(stringifyExact(reply), { headers: headersFor(outcome) })
}

/** Nothing for a call that still waits, or for a passing fault of ours: the sender should come again, not the model. */
function resultOf(outcome: Outcome): { action: string; response_data: string } | undefined {
  if (outcome.status === 'succeeded') {
    const { output, modelOutput = output } = outcome
    return { action: 'RESPOND', response_data: JSON.stringify(modelOutput) }
  }
  if (!('error' in outcome) || (outcome.status === 'rejected' && outcome.error.retryable)) return undefined
  const { code, message } = outcome.error
  return { action: 'ERROR', response_data: JSON.stringify({ code, message }) }
}

/** The body goes on to AgentWorks as it is, so what only the sender needs travels beside it. */
const headersFor = ({ callId, replayed = false }: Outcome): Record<string, string> => ({
  'content-type': 'application/json',
  'pertool-replayed': String(replayed),
  ...(callId && { 'pertool-call-id': callId }),
})

const fieldReader =
  (interrupt: ExactJson, mapped: AgentWorksConfig['fields']) =>
  (field: keyof typeof FIELD_NAMES): ExactJson | undefined =>
    [mapped?.[field] ?? [], FIELD_NAMES[field]]
      .flat()
      .map((name) => at(interrupt, name))
      .find((value) => value !== undefined)

const at = (value: ExactJson | undefined, path: string): ExactJson | undefined =>
  argumentAt(value, path) as ExactJson | undefined

const mayHoldArguments = (value: ExactJson | undefined, toolName: string): boolean =>
  isObject(value)
    ? Object.values(value).some((member) => member !== toolName)
    : typeof value === 'string' && /^\s*\{\s*"/.test(value)

/** An id may be text or a number of any length. */
function textOf(id: ExactJson | undefined): string | undefined {
  if (typeof id === 'number' || id instanceof Digits) return stringifyExact(id)
  return typeof id === 'string' && id !== '' ? id : undefined
}

const missing = (field: string): string =>
  `Required. If the interrupt has it under another name, set platforms.agentworks.fields.${field}`

const malformed = (path: string, message: string): Refusal => new Refusal(invalid('interrupt', [{ path, message }]))
