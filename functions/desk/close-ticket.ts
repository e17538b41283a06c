import { defineTool, ToolError } from 'pertool'
import * as z from 'zod'
import { changeTicket, getTicket, status, ticketId } from './_tickets.ts'

export default defineTool({
  name: 'close_ticket',
  description: 'Close a ticket that the current user opened. A closed ticket cannot be opened again.',
  descriptionZh: '关闭当前用户自己提交的工单。关闭之后无法重新打开。',
  tags: ['tickets'],
  inputSchema: z.object({
    ticket_id: ticketId.describe('The id of the ticket, such as INC-1024'),
    resolution: z.string().max(2000).optional().describe('How the problem was solved'),
  }),
  outputSchema: z.object({ ticket_id: z.string(), status }),
  examples: [{ input: { ticket_id: 'INC-1024', resolution: 'Went back to the previous client.' } }],
  effect: 'write',
  store: 'tickets',
  idempotencyKey: '{ticket_id}',
  // The scope says which backends may close tickets at all; `authorize`, which of their users may close this one.
  scopes: ['tickets:close'],
  async authorize({ ticket_id }, ctx) {
    const { reporter } = await getTicket(ctx.store, ticket_id)
    return ctx.user !== undefined && ctx.user === reporter
  },
  execute: ({ ticket_id, resolution }, ctx) =>
    changeTicket(ctx.store, ticket_id, (ticket) => {
      if (ticket.status === 'closed') throw new ToolError(`${ticket_id} is closed already`)
      return { ...ticket, status: 'closed', resolution }
    }),
})
