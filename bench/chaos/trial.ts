import { setTimeout as sleep } from 'node:timers/promises'
import { leaseMs } from '../../shared/limits.ts'
import { FaultyLink } from './link.ts'
import { PaymentServer } from './payments.ts'
import type { Load } from './plan.ts'
import { SETTLE_SECONDS, TIMEOUT_SECONDS } from './project/functions/_payments.ts'
import { sendAll } from './sender.ts'
import type { Deployment, Subject } from './subjects/subject.ts'
import { type Tally, tally } from './tally.ts'

/** After this, no lease or delayed request from the time of the faults is left. */
const QUIET_MS = leaseMs(TIMEOUT_SECONDS) + (SETTLE_SECONDS + 1) * 1000

export interface Row extends Tally {
  readonly name: string
  /** The deliveries and their retries, without the final pass. */
  readonly sent: number
  readonly kills: PaymentServer['kills']
  readonly link: FaultyLink['counts']
  readonly seconds: number
}

/** One subject under the load, with tables and a payment server of its own. */
export async function runTrial(subject: Subject, load: Load, seed: number, folder: string): Promise<Row> {
  const startedAt = performance.now()
  const payments = new PaymentServer(seed)
  const link = new FaultyLink(seed)
  let deployment: Deployment | undefined
  try {
    deployment = await subject.deploy({ folder, paymentsUrl: await payments.open(), link: (url) => link.open(url) })
    const underFaults = await sendAll(deployment, load.deliveries)

    payments.isFaulty = false
    link.isFaulty = false
    await sleep(QUIET_MS)
    const onceMore = load.orders.map((order) => ({ order, requestKey: `${order.order_id}-final` }))
    const finalPass = await sendAll(deployment, onceMore)

    return {
      name: subject.name,
      ...tally(load.orders, payments.refunds, underFaults, finalPass),
      sent: [...underFaults.values()].flat().length,
      kills: payments.kills,
      link: link.counts,
      seconds: Math.round((performance.now() - startedAt) / 1000),
    }
  } finally {
    await deployment?.stop()
    await Promise.all([link.stop(), payments.stop()])
  }
}
