import { defineTool } from 'pertool'
import { refund, refundInput, refundOutput } from './_orders.ts'

export default defineTool({
  name: 'refund_order',
  description: 'Refund an order.',
  inputSchema: refundInput,
  outputSchema: refundOutput,
  effect: 'write',
  execute: refund,
})
