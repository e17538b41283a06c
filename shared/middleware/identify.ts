import { addressOf, formatCallId } from '../call/identity.ts'
import { type Failure, invalid, rejected } from '../call/outcome.ts'
import { digest, isSame } from '../json/digest.ts'
import { toPlain } from '../json/plain.ts'
import type { Claim } from '../ledger/ledger.ts'
import { mayWait } from '../manifest.ts'
import { redactor } from '../secrets/redactor.ts'
import { fillKey } from '../tool/business-key.ts'
import { argumentAt, namesIn } from '../tool/template.ts'
import { ToolError } from '../tool/tool-error.ts'
import { requestContext } from './context.ts'
import type { Call } from './middleware.ts'

/** Works out which call a delivery is asking for. */
export async function identify(call: Call): Promise<Claim | Failure> {
  const { tool, requestKey, deliveryId } = call
  const isKeyless = tool.businessKey === undefined && requestKey === undefined
  const windowSeconds = isKeyless ? call.duplicateWindowSeconds : undefined
  if (tool.effect === 'write' && isKeyless && windowSeconds === undefined) {
    return rejected(
      'key_required',
      `${tool.name} changes something, so each call needs a key that stays the same when it is sent again: an Idempotency-Key header, or an interrupt id with its session id`,
    )
  }
  const businessKey = await businessKeyOf(call)
  if (typeof businessKey === 'object') return businessKey

  // The fingerprint is taken before defaults and transforms, which may differ from one run to the next.
  const { repaired = null } = call
  const fingerprint = digest(repaired)
  const input = toPlain(call.input)
  if (mayWait(tool) && !isSame(redactor.json(repaired), repaired)) {
    return invalid(`arguments for ${tool.name}`, [
      { path: '', message: 'They hold a secret, which cannot be stored to run later' },
    ])
  }

  const address = addressOf({ ...call, tool: tool.name }, windowSeconds === undefined ? businessKey : { fingerprint })
  const facts = {
    id: formatCallId(address),
    tool: tool.name,
    effect: tool.effect,
    hasBusinessKey: businessKey !== undefined,
    windowSeconds,
    retentionDays: tool.retentionDays,
    caller: call.caller,
    user: call.user,
    sessionId: call.sessionId,
    fingerprint,
    input: redactor.json(input),
    arguments: isSame(input, repaired) ? undefined : redactor.json(repaired),
    deliveryId,
  }
  return { address, facts, isRepeatable: requestKey !== undefined }
}

async function businessKeyOf(call: Call): Promise<string | undefined | Failure> {
  const { businessKey, code, name } = call.tool
  if (typeof businessKey === 'string') return keyFrom(businessKey, call)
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

function keyFrom(template: string, { input, repaired, tool }: Call): string | Failure {
  // A default that is not the one seen at build time is computed, and would give each delivery a key of its own.
  const isFixed = (name: string): boolean =>
    argumentAt(repaired, name) !== undefined ||
    isSame(toPlain(argumentAt(input, name)), tool.keyDefaults?.[name] ?? null)
  const missing = namesIn(template, 'argument').filter(
    (name) => (argumentAt(input, name) ?? '') === '' || !isFixed(name),
  )
  const issues = missing.map((path) => ({ path, message: 'Required, because it identifies the action' }))
  return issues.length > 0 ? invalid(`arguments for ${tool.name}`, issues) : fillKey(template, input)
}
