import { isDeepStrictEqual } from 'node:util'
import type { Order, Refund } from './project/functions/_payments.ts'
import type { Answer } from './subjects/subject.ts'

export interface Tally {
  /** Refunds beyond an order's first. */
  duplicateEffects: number
  /** Orders that were once answered with a result which the final pass does not give. */
  resultsLost: number
  /** Orders that were answered with a refund which the payment server never made. */
  falseResults: number
  succeeded: number
  unknown: number
  unknownButPaid: number
  /** Orders that end neither succeeded nor unknown. */
  unsettled: number
}

type ByOrder<T> = ReadonlyMap<string, readonly T[]>

export function tally(
  orders: readonly Order[],
  refunds: ByOrder<Refund>,
  underFaults: ByOrder<Answer>,
  finalPass: ByOrder<Answer>,
): Tally {
  const sum: Tally = {
    duplicateEffects: 0,
    resultsLost: 0,
    falseResults: 0,
    succeeded: 0,
    unknown: 0,
    unknownButPaid: 0,
    unsettled: 0,
  }
  for (const { order_id } of orders) {
    const paid = refunds.get(order_id) ?? []
    const answers = [...(underFaults.get(order_id) ?? []), ...(finalPass.get(order_id) ?? [])]
    const results = answers.filter((answer) => answer.status === 'succeeded')
    const last = answers.at(-1)

    sum.duplicateEffects += Math.max(paid.length - 1, 0)
    if (results.some((result) => !isDeepStrictEqual(result, last))) sum.resultsLost++
    if (results.some(({ refund }) => !paid.some((made) => isDeepStrictEqual(made, refund)))) sum.falseResults++
    sum[last?.status === 'succeeded' || last?.status === 'unknown' ? last.status : 'unsettled']++
    if (last?.status === 'unknown' && paid.length > 0) sum.unknownButPaid++
  }
  return sum
}

/** The last two keep a stack that refuses everything, or makes its answers up, from passing. */
export const brokenPromises = ({ duplicateEffects, resultsLost, falseResults, unsettled }: Tally): string[] =>
  Object.entries({
    'duplicate effects': duplicateEffects,
    'answered results lost': resultsLost,
    'results without an effect': falseResults,
    'orders that are neither succeeded nor unknown': unsettled,
  }).flatMap(([name, count]) => (count > 0 ? [`${count} ${name}`] : []))
