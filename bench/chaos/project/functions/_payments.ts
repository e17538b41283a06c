import { exchange } from './_http.ts'

export const TIMEOUT_SECONDS = 5
/** The payment server commits as a request arrives, so `reconcile` need not wait the default five minutes. */
export const SETTLE_SECONDS = 1

export type Order = { order_id: string; amount_cents: number }
export type Refund = { refund_id: string; amount_cents: number }

/**
 * The effect, which is the same for every subject. The process's id goes along so that the server can kill it. The
 * connection is fresh, so that no refund fails on one that the server has just closed.
 */
export const sendRefund = (url: string, order: Order, signal: AbortSignal): Promise<Refund> =>
  exchange(url, { signal, agent: false }, { ...order, pid: process.pid })

export const findRefund = async (url: string, orderId: string): Promise<Refund | undefined> =>
  (await exchange<Refund[]>(`${url}/${orderId}`))[0]
