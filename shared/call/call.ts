import type { Json } from '../json/json.ts'
import type { Decider } from '../ledger/record.ts'

/** The backend that holds a key. It is trusted to say who the end user is. */
export interface Caller {
  readonly name: string
  readonly scopes: readonly string[]
}

/** What every door turns its wire format into. */
export interface ToolCall {
  readonly tool: string
  /** JSON text, so that numbers keep every digit until the tool's schema says what they are. */
  readonly arguments: string
  readonly caller: Caller
  readonly user?: string
  readonly sessionId?: string
  /** The `Idempotency-Key` header, or the platform's own id for the call. The same on every redelivery. */
  readonly requestKey?: string
  /** For a door without such ids: with no other key, the same arguments are the same call until this long after it settles. */
  readonly duplicateWindowSeconds?: number
  /** Arguments that the client adds by itself. They are dropped unless the schema declares them. */
  readonly clientKeys?: readonly string[]
}

/** One arrival of a call at the router. Should the router invoke the tool twice for it, the id stays the same. */
export interface Delivery extends ToolCall {
  readonly deliveryId: string
}

/** What a tool's Lambda is invoked with. It answers with an `Outcome`. */
export type ToolEvent =
  /** An `inquest` follows an invocation that died: say what the ledger knows of the delivery, and run nothing. */
  | {
      readonly kind: 'call' | 'inquest'
      readonly delivery: Delivery
      /** The request's own id, which saves a read from loading SHA-256. Absent from an older router, during a deploy. */
      readonly callId?: string
    }
  /** The rest are about a call that is in the ledger, and carry only its id. */
  | ({ readonly callId: string; readonly deliveryId: string } & (
      | { readonly kind: 'run' }
      | { readonly kind: 'reconcile' }
      | { readonly kind: 'resume'; readonly version: number; readonly decider: Decider; readonly body: string }
      | { readonly kind: 'resolve'; readonly version: number; readonly decider: Decider; readonly output: Json }
    ))
