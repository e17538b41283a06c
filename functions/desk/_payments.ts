// Stands in for a payment service, on the store. With a real one, these three would be requests to it.
import { randomUUID } from 'node:crypto'
import type { ReadonlyStore, Store } from 'pertool'

export interface Refund {
  refund_id: string
  order_id: string
  amount_cents: number
  reference: string
}

const ORDERS = new Map([
  ['ORD-1001', 4900],
  ['ORD-1002', 89_900],
])

export const paidCents = (orderId: string): number | undefined => ORDERS.get(orderId)

export async function sendRefund(store: Store, request: Omit<Refund, 'refund_id'>): Promise<Refund> {
  const refund = { refund_id: `re_${randomUUID()}`, ...request }
  await store.put(`refund/${refund.reference}`, refund)
  return refund
}

export const findRefund = (store: ReadonlyStore, reference: string): Promise<Refund | undefined> =>
  store.get<Refund>(`refund/${reference}`)
