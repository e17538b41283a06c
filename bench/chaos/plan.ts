import { createHash } from 'node:crypto'
import { QUICK_CLIENT } from '../../shared/aws/client.ts'
import type { Order } from './project/functions/_payments.ts'

export interface Delivery {
  readonly order: Order
  readonly requestKey: string
}

export interface Load {
  readonly orders: readonly Order[]
  readonly deliveries: readonly Delivery[]
}

export type Kill = 'beforeEffect' | 'afterEffect' | 'whileRecording'

export type LinkFault =
  { readonly kind: 'refused' | 'lost'; readonly times: number } | { readonly kind: 'delayed'; readonly ms: number }

/** A number in [0, 1). It depends on its name and not on the draws before it, so timing cannot shift the plan. */
const draw = (seed: number, ...name: (string | number)[]): number =>
  createHash('sha256')
    .update([seed, ...name].join())
    .digest()
    .readUInt32BE() /
  2 ** 32

/** Each order comes one to seven times. Neighbours in the list are in flight together. */
export function planLoad(seed: number, count: number): Load {
  const orders: Order[] = []
  const placed: (Delivery & { place: number })[] = []
  while (placed.length < count) {
    const id = `ORD-${orders.length + 1}`
    const order = { order_id: id, amount_cents: 1 + Math.floor(draw(seed, id, 'amount') * 10_000) }
    orders.push(order)
    const first = draw(seed, id, 'place')
    const copies = Math.min(1 + Math.floor(draw(seed, id, 'copies') * 7), count - placed.length)
    for (let copy = 0; copy < copies; copy++) {
      const isLater = copy > 0 && draw(seed, id, copy, 'later') < 0.5
      // A platform that sends again keeps the request's key. A model that asks again makes a new one.
      const requestKey = `${id}-${draw(seed, id, copy, 'key') < 0.5 ? 0 : copy}`
      placed.push({ order, requestKey, place: isLater ? first + draw(seed, id, copy, 'gap') * (1 - first) : first })
    }
  }
  return { orders, deliveries: placed.sort((a, b) => a.place - b.place) }
}

/** What becomes of the process that makes an order's nth request to the payment server. */
export function planKill(seed: number, orderId: string, nth: number): { kill?: Kill; afterMs: number } {
  const chance = draw(seed, orderId, nth, 'kill')
  const kill = (['beforeEffect', 'afterEffect', 'whileRecording'] as const)[Math.floor(chance / 0.015)]
  return { kill, afterMs: draw(seed, orderId, nth, 'when') * 20 }
}

/** What becomes of the nth request to the ledger. */
export function planLinkFault(seed: number, nth: number): LinkFault | undefined {
  const chance = draw(seed, nth, 'link')
  const size = draw(seed, nth, 'size')
  // The SDK's retries hide a single fault, so some last as long as they do.
  const times = size < 0.2 ? QUICK_CLIENT.maxAttempts : 1
  if (chance < 0.01) return { kind: 'refused', times }
  if (chance < 0.02) return { kind: 'lost', times }
  if (chance < 0.03) return { kind: 'delayed', ms: size * 200 }
  // This one arrives after its sender has given up on it and sent it again.
  if (chance < 0.0303) return { kind: 'delayed', ms: QUICK_CLIENT.requestHandler.requestTimeout + 500 }
  return undefined
}
