// What pertool assumes of AgentWorks's messages, for the door, the sweeper and the client alike.
import { type ExactJson, parseExact } from '../../json/exact.ts'
import { isObject } from '../../json/json.ts'
import { argumentAt } from '../../tool/template.ts'

const MAX_DEPTH = 512

/** Whether an interrupt asks a person to confirm something, rather than asking for a tool's result. */
export function isConfirmation(interrupt: unknown): boolean {
  const kinds = ['type', 'kind', 'interrupt_type'].map((field) => argumentAt(interrupt, field))
  const actions = argumentAt(interrupt, 'allowed_actions') ?? argumentAt(interrupt, 'actions')
  const cannotRespond = Array.isArray(actions) && !actions.some((action) => /^respond$/i.test(String(action)))
  return cannotRespond || kinds.some((kind) => typeof kind === 'string' && /confirm|approv/i.test(kind))
}

/** The messages of a reply from the Invoke API: one JSON document, server-sent events, or a JSON document a line. */
export function parseReply(text: string): Record<string, ExactJson>[] {
  const parse = (document: string): Record<string, ExactJson>[] => {
    try {
      return [parseExact(document, MAX_DEPTH)]
        .flat()
        .filter((message): message is Record<string, ExactJson> => isObject(message))
    } catch {
      return []
    }
  }
  const lines = text.replace(/^\uFEFF/, '').replace(/\r\n?/g, '\n')
  const whole = parse(lines)
  if (whole.length > 0) return whole
  if (!/^data:/m.test(lines)) return lines.split('\n').flatMap(parse)
  return lines
    .split('\n\n')
    .flatMap((event) => parse([...event.matchAll(/^data: ?(.*)$/gm)].map(([, data]) => data).join('\n')))
}
