import { defineTool } from 'pertool'
import { lookup, lookupInput, lookupOutput } from './_orders.ts'

export default defineTool({
  name: 'get_order',
  description: 'Look up an order.',
  inputSchema: lookupInput,
  outputSchema: lookupOutput,
  effect: 'read',
  execute: lookup,
})
