import { createServer, type IncomingMessage, type ServerResponse } from 'node:http'
import { json } from 'node:stream/consumers'
import { listen, type Service } from '../../cli/local/listen.ts'
import { killChild } from './children.ts'
import { type Kill, planKill } from './plan.ts'
import type { Order, Refund } from './project/functions/_payments.ts'

/** Pays every request, with no deduplication. It also does the killing, since only it knows when an effect happens. */
export class PaymentServer {
  /** By order. */
  readonly refunds = new Map<string, Refund[]>()
  readonly kills: Record<Kill, number> = { beforeEffect: 0, afterEffect: 0, whileRecording: 0 }
  isFaulty = true
  readonly #seed: number
  readonly #requests = new Map<string, number>()
  #service?: Service

  constructor(seed: number) {
    this.#seed = seed
  }

  async open(): Promise<string> {
    this.#service = await listen(
      createServer((request, response) => this.#serve(request, response).catch(() => response.destroy())),
    )
    return this.#service.url
  }

  async stop(): Promise<void> {
    await this.#service?.stop()
  }

  async #serve(request: IncomingMessage, response: ServerResponse): Promise<unknown> {
    if (request.method === 'GET')
      return response.end(JSON.stringify(this.refunds.get(request.url?.slice(1) ?? '') ?? []))

    const { order_id, amount_cents, pid } = (await json(request)) as Order & { pid: number }
    const nth = (this.#requests.get(order_id) ?? 0) + 1
    this.#requests.set(order_id, nth)
    const { kill, afterMs } = planKill(this.#seed, order_id, nth)
    const killsAt = (moment: Kill): boolean => {
      const isKilled = this.isFaulty && kill === moment && killChild(pid)
      if (isKilled) this.kills[moment]++
      return isKilled
    }

    if (killsAt('beforeEffect')) return response.destroy()
    const refund = { refund_id: `${order_id}-R${nth}`, amount_cents }
    this.refunds.set(order_id, [...(this.refunds.get(order_id) ?? []), refund])
    if (killsAt('afterEffect')) return response.destroy()
    if (kill === 'whileRecording') setTimeout(() => killsAt(kill), afterMs)
    return response.end(JSON.stringify(refund))
  }
}
