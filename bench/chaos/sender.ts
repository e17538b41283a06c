import { setTimeout as sleep } from 'node:timers/promises'
import type { Delivery } from './plan.ts'
import type { Answer, Deployment } from './subjects/subject.ts'

const IN_FLIGHT = 6
/** They add up to more than a lease, so that a sender outlasts an attempt that died. */
const PAUSES_MS = [100, 200, 400, 800, 1600, 3200, 3200, 3200, 3200]

/** Sends the deliveries in order, each until its answer is final. Gives every answer, by order. */
export async function sendAll(deployment: Deployment, deliveries: readonly Delivery[]): Promise<Map<string, Answer[]>> {
  const answers = new Map<string, Answer[]>()
  const fresh = deliveries.values()
  // A retry waits here and not in its lane, so that a dead attempt does not thin out the load.
  const retries: { delivery: Delivery; tries: number }[] = []
  let unfinished = deliveries.length

  async function lane(): Promise<void> {
    while (unfinished > 0) {
      const { delivery, tries } = retries.shift() ?? { delivery: fresh.next().value, tries: 0 }
      if (!delivery) {
        await sleep(20)
        continue
      }
      const answer = await deployment.send(delivery)
      const { order_id } = delivery.order
      answers.set(order_id, [...(answers.get(order_id) ?? []), answer])
      const pauseMs = answer.status === 'retryable' ? PAUSES_MS[tries] : undefined
      if (pauseMs) setTimeout(() => retries.push({ delivery, tries: tries + 1 }), pauseMs)
      else unfinished--
    }
  }

  await Promise.all(Array.from({ length: IN_FLIGHT }, lane))
  return answers
}
