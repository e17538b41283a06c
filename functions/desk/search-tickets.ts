import { defineTool } from 'pertool'
import * as z from 'zod'
import { allTickets, priority, status, type Ticket } from './_tickets.ts'

export default defineTool({
  name: 'search_tickets',
  description: 'Find tickets by words in their title or details. Use it before opening a ticket that may exist.',
  descriptionZh: '按标题或详情中的词语查找工单。新建工单之前，可先用它确认是否已有同样的工单。',
  tags: ['tickets'],
  inputSchema: z.object({
    query: z.string().max(200).default('').describe('Words that must all occur. Leave out to match every ticket.'),
    status: status.optional().describe('Only tickets with this status'),
    limit: z.int().min(1).max(50).default(10).describe('The most tickets to return'),
  }),
  outputSchema: z.object({
    tickets: z.array(z.object({ ticket_id: z.string(), title: z.string(), status, priority })),
    more: z.boolean().describe('Whether more tickets match than were returned'),
  }),
  examples: [{ input: { query: 'vpn' } }],
  effect: 'read',
  store: 'tickets',
  async execute({ query, status, limit }, ctx) {
    const words = query.toLowerCase().split(/\s+/)
    const tickets: Ticket[] = []
    // Reading every ticket suits a small desk. A large one would ask its search index here.
    for await (const ticket of allTickets(ctx.store)) {
      ctx.abortSignal.throwIfAborted()
      const text = `${ticket.title} ${ticket.details}`.toLowerCase()
      if ((status && ticket.status !== status) || !words.every((word) => text.includes(word))) continue
      if (tickets.length === limit) return { tickets, more: true }
      tickets.push(ticket)
    }
    return { tickets, more: false }
  },
})
