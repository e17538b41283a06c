// The business logic, which every handler in the benchmark shares. It does next to nothing, so the rest is what is measured.
import * as z from 'zod'

export const refundInput = z.object({
  order_id: z.string().min(1),
  amount_cents: z.int().positive(),
  note: z.string().optional(),
  lines: z.array(z.object({ sku: z.string(), count: z.int() })).optional(),
})
export const refundOutput = z.object({ refund_id: z.string(), amount_cents: z.int() })

export const refund = ({ order_id, amount_cents }: z.output<typeof refundInput>): z.output<typeof refundOutput> => ({
  refund_id: `refund-of-${order_id}`,
  amount_cents,
})

export const lookupInput = z.object({ order_id: z.string().min(1) })
export const lookupOutput = z.object({ status: z.string() })

export const lookup = ({ order_id }: z.output<typeof lookupInput>): z.output<typeof lookupOutput> => ({
  status: `status-of-${order_id}`,
})
