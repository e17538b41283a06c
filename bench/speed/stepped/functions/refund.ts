import { defineTool } from 'pertool'
import * as z from 'zod'

export default defineTool({
  name: 'refund_order',
  description: 'Refund an order, in steps that each give a result of the size asked for.',
  inputSchema: z.object({ order_id: z.string(), amount_cents: z.int(), steps: z.int(), step_bytes: z.int() }),
  effect: 'write',
  async execute({ order_id, steps, step_bytes }, ctx) {
    for (let step = 0; step < steps; step++) await ctx.once(`line ${step}`, () => 'x'.repeat(step_bytes))
    return { refund_id: `refund-of-${order_id}` }
  },
})
