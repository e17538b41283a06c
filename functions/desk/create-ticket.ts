import { defineTool } from 'pertool'
import * as z from 'zod'
import { addTicket, priority, status } from './_tickets.ts'

export default defineTool({
  name: 'create_ticket',
  description:
    'Open a ticket for the current user. A title that they used today opens no second one: use search_tickets to find the first.',
  descriptionZh: '为当前用户新建一张工单。当天已用过的标题不会再建一张，请用 search_tickets 查找原来的工单。',
  tags: ['tickets'],
  inputSchema: z.object({
    title: z.string().trim().min(1).max(200).describe('The problem, in one line'),
    details: z.string().max(10_000).default('').describe('What happened, and what has been tried'),
    priority: priority.default('normal').describe('high only if the user cannot work'),
  }),
  outputSchema: z.object({ ticket_id: z.string(), status }),
  examples: [{ input: { title: 'My laptop does not charge', priority: 'high' } }],
  effect: 'write',
  store: 'tickets',
  // A model that repeats itself does so under a new interrupt id. One user with one title is one ticket, for a day.
  idempotencyKey: ({ title }, ctx) => JSON.stringify([ctx.caller.name, ctx.user, title.toLowerCase()]),
  retentionDays: 1,
  async execute(input, ctx) {
    const ticket = await addTicket(ctx.store, { ...input, status: 'open', reporter: ctx.user })
    ctx.logger.info('Opened a ticket', { ticket_id: ticket.ticket_id })
    return ticket
  },
})
