import { brokenPromises, type Ending, tally } from './tally.ts'
import { falsehoodOf } from './truth.ts'

/** An intent's deliveries and payments in order of time, so that a broken promise can be followed to its cause. */
export function storyOf(ending: Ending): string[] {
  const { intent, exchanges, effects } = ending
  const start = Math.min(...exchanges.map(({ sentAt }) => sentAt))
  const events = [
    ...effects.map(({ at, receipt, requestId }) => ({ at, text: `${requestId} pays ${receipt.receipt_id}` })),
    ...exchanges.map((exchange) => {
      const { request, answer, release, sentAt, answeredAt, isLost } = exchange
      const { status, code, isRetryable, finishedSteps, receipts } = answer
      const notes = [
        status,
        code,
        isRetryable && 'retryable',
        finishedSteps && `finished ${finishedSteps.join('+')}`,
        receipts?.map(({ receipt_id }) => receipt_id).join('+'),
        isLost && 'reply lost',
        falsehoodOf(exchange, ending),
      ]
      const sent = `sent to release ${release} at ${Math.round(sentAt - start)} ms`
      return { at: answeredAt, text: `${request.id}, ${sent}: ${notes.filter(Boolean).join(', ')}` }
    }),
  ]
  return [
    `${JSON.stringify(intent)}: ${brokenPromises(tally([ending])).join(', ')}`,
    ...events.sort((a, b) => a.at - b.at).map(({ at, text }) => `${Math.round(at - start)} ms: ${text}`),
  ]
}
