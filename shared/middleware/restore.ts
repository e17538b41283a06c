import { digest } from '../json/digest.ts'
import { isObject, type Json, mapValues, own } from '../json/json.ts'
import { toPlain } from '../json/plain.ts'
import type { CallRecord } from '../ledger/record.ts'
import type { Tool } from '../tool/tool.ts'

class Unrestorable extends Error {}

/**
 * The input of a stored call, as `execute` wants it. The record has it as JSON, which is what an approver saw. The
 * schema is asked again only for what JSON lacks, such as a Date: where it would now give another value, as a random
 * default does, the record wins. Gives nothing if the schema has changed too much for that.
 */
export async function restoreInput(record: CallRecord, tool: Tool): Promise<{ input: unknown } | undefined> {
  try {
    const checked = await tool.validators.inputSchema.check(structuredClone(record.arguments ?? record.input))
    return checked.issues ? undefined : { input: revive(record.input, checked.value) }
  } catch {
    return undefined
  }
}

function revive(stored: Json, fresh: unknown): unknown {
  if (fresh !== undefined && digest(toPlain(fresh)) === digest(stored)) return fresh
  if (Array.isArray(stored) && Array.isArray(fresh)) return stored.map((item, index) => revive(item, fresh[index]))
  if (isObject(stored) && isObject(fresh)) return mapValues(stored, (member, key) => revive(member, own(fresh, key)))
  if (typeof stored === 'string' && fresh instanceof Date) return new Date(stored)
  if (typeof stored === 'string' && typeof fresh === 'bigint') return BigInt(stored)
  if (typeof fresh === 'object' && fresh !== null && !isObject(fresh) && !Array.isArray(fresh)) throw new Unrestorable()
  return structuredClone(stored)
}
