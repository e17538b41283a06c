import { defineTool } from 'pertool'
import * as z from 'zod'
import { findRefund, SETTLE_SECONDS, sendRefund, TIMEOUT_SECONDS } from './_payments.ts'

const fields = {
  description: 'Refund an order, once.',
  inputSchema: z.object({ order_id: z.string(), amount_cents: z.int().positive() }),
  outputSchema: z.object({ refund_id: z.string(), amount_cents: z.int() }),
  // Only the tool under trial is given the URL.
  configSchema: z.object({ paymentsUrl: z.string().default('') }),
  effect: 'write',
  idempotencyKey: '{order_id}',
  timeoutSeconds: TIMEOUT_SECONDS,
} as const

export const refund = defineTool({
  ...fields,
  name: 'refund',
  execute: (order, ctx) => sendRefund(ctx.config.paymentsUrl, order, ctx.abortSignal),
})

export const refundReconciled = defineTool({
  ...fields,
  name: 'refund_reconciled',
  settleSeconds: SETTLE_SECONDS,
  execute: (order, ctx) => sendRefund(ctx.config.paymentsUrl, order, ctx.abortSignal),
  async reconcile({ order_id }, ctx) {
    const output = await findRefund(ctx.config.paymentsUrl, order_id)
    return output ? { outcome: 'succeeded', output } : { outcome: 'not_executed' }
  },
})
