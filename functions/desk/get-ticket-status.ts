import { defineTool } from 'pertool'
import * as z from 'zod'
import { getTicket, status, ticketId } from './_tickets.ts'

export default defineTool({
  name: 'get_ticket_status',
  description: 'Look up the status of a ticket by its id. Does not create or change tickets.',
  descriptionZh: '按编号查看一张工单目前的状态，不会新建或改动工单。',
  tags: ['tickets'],
  inputSchema: z.object({ ticket_id: ticketId.describe('The id of the ticket, such as INC-1024') }),
  outputSchema: z.object({ ticket_id: z.string(), status }),
  examples: [{ input: { ticket_id: 'INC-1024' }, output: { ticket_id: 'INC-1024', status: 'open' } }],
  effect: 'read',
  store: 'tickets',
  // The output schema keeps the fields that it names, so the model never sees who reported the ticket.
  execute: ({ ticket_id }, ctx) => getTicket(ctx.store, ticket_id),
})
