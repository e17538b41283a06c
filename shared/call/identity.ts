import { digest } from '../json/digest.ts'
import type { Delivery } from './call.ts'

/**
 * A call's id is its address in the ledger: `<tool>.<key>.<request>`.
 *
 * A business key can be freed and taken again, so several calls can follow each other under one key. The request
 * that made each tells them apart. These hashes are stored: a change to them needs a migration.
 */
export interface Address {
  readonly tool: string
  readonly key: string
  readonly request: string
}

/** `by` is a business key, or the arguments of a call that has no key at all. */
export function addressOf(delivery: Delivery, by?: string | { fingerprint: string }): Address {
  const { caller, user = null, sessionId = null, tool, requestKey, deliveryId } = delivery
  // Without a key, no other delivery is the same request.
  const request = digest(['request', caller.name, user, sessionId, tool, requestKey ?? { deliveryId }])
  const key =
    typeof by === 'string'
      ? hashBusinessKey(by)
      : by
        ? digest(['arguments', caller.name, user, by.fingerprint])
        : request
  return { tool, key: key.slice(0, 32), request: request.slice(-16) }
}

export const hashBusinessKey = (businessKey: string): string => digest(['business', businessKey]).slice(0, 32)

export const formatCallId = ({ tool, key, request }: Address): string => `${tool}.${key}.${request}`

/** What a delivery goes by until the ledger has said which call it belongs to. A read has no other id. */
export const requestIdOf = (delivery: Delivery): string => formatCallId(addressOf(delivery))

export function parseCallId(callId: string): Address | undefined {
  const [, tool, key, request] = /^([\w.-]{1,128})\.([0-9a-f]{32})\.([0-9a-f]{16})$/.exec(callId) ?? []
  return tool && key && request ? { tool, key, request } : undefined
}
