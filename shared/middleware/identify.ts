import { addressOf, formatCallId } from '../call/identity.ts'
import { type Failure, invalid, rejected } from '../call/outcome.ts'
import { digest } from '../json/digest.ts'
import { toPlain } from '../json/plain.ts'
import type { Claim } from '../ledger/ledger.ts'
import { redactor } from '../secrets/redactor.ts'
import { argumentAt, parseTemplate } from '../tool/template.ts'
import { ToolError } from '../tool/tool-error.ts'
import { requestContext } from './context.ts'
import type { Call } from './middleware.ts'

/** Works out which call a delivery is asking for. */
export async function identify(call: Call): Promise<Claim | Failure> {
  const { tool, requestKey, deliveryId } = call
  if (tool.effect === 'write' && tool.businessKey === undefined && requestKey === undefined) {
    return rejected(
      'key_required',
      `${tool.name} changes something, so each call needs a key that stays the same when it is sent again: an Idempotency-Key header, or an interrupt id with its session id`,
    )
  }
  const businessKey = await businessKeyOf(call)
  if (typeof businessKey === 'object') return businessKey

  const address = addressOf({ ...call, tool: tool.name }, businessKey)
  const facts = {
    id: formatCallId(address),
    tool: tool.name,
    effect: tool.effect,
    hasBusinessKey: businessKey !== undefined,
    retentionDays: tool.retentionDays,
    caller: call.caller.name,
    user: call.user,
    sessionId: call.sessionId,
    // Taken before defaults and transforms, which may differ from one run to the next.
    fingerprint: digest(call.repaired ?? null),
    input: redactor.json(toPlain(call.input)),
    deliveryId,
  }
  return { address, facts, isRepeatable: requestKey !== undefined }
}

async function businessKeyOf(call: Call): Promise<string | undefined | Failure> {
  const { businessKey, code, name } = call.tool
  if (typeof businessKey === 'string') return fillKey(businessKey, call)
  if (typeof code.idempotencyKey !== 'function' || !businessKey) return undefined
  try {
    const key = await code.idempotencyKey(call.input, requestContext(call))
    if ((typeof key === 'string' && key !== '') || Number.isFinite(key) || typeof key === 'bigint') return String(key)
    return rejected('key_required', `These arguments give ${name} no business key`)
  } catch (error) {
    if (error instanceof ToolError && !error.retryable) return rejected('key_required', error.message)
    throw error
  }
}

function fillKey(template: string, { input, tool }: Call): string | Failure {
  const parts = parseTemplate(template)
  const names = parts.flatMap((part) => (part.kind === 'argument' ? [part.name] : []))
  const missing = names.filter((name) => (argumentAt(input, name) ?? '') === '')
  if (missing.length > 0) {
    const issues = missing.map((path) => ({ path, message: 'Required, because it identifies the action' }))
    return invalid(`arguments for ${tool.name}`, issues)
  }
  const textOf = (name: string): string => {
    const value = toPlain(argumentAt(input, name))
    const text = typeof value === 'object' ? digest(value) : String(value)
    // Between several values, `a:b` and `c` must not make the key that `a` and `b:c` make.
    return names.length > 1 ? JSON.stringify(text) : text
  }
  return parts.map((part) => (part.kind === 'text' ? part.text : textOf(part.name))).join('')
}
