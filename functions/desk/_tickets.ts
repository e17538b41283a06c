// What the desk's tools share. A name that starts with _ tells the compiler that there is no tool in here.
import { randomInt } from 'node:crypto'
import { type ReadonlyStore, type Store, ToolError } from 'pertool'
import * as z from 'zod'

export const ticketId = z.string().regex(/^INC-\d+$/, 'Expected an id such as INC-1024')
export const status = z.enum(['open', 'in_progress', 'closed'])
export const priority = z.enum(['low', 'normal', 'high'])

export interface Ticket {
  ticket_id: string
  title: string
  details: string
  status: z.infer<typeof status>
  priority: z.infer<typeof priority>
  /** The user who opened it, if one was named. */
  reporter?: string
  resolution?: string
}

/** So that a new desk has something to look up. The stored ticket takes over once one of these is changed. */
const SAMPLES: Ticket[] = [
  {
    ticket_id: 'INC-1024',
    title: 'The VPN drops every few minutes',
    details: 'It began after the client was updated.',
    status: 'open',
    priority: 'high',
    reporter: 'u1',
  },
  {
    ticket_id: 'INC-1025',
    title: 'The printer on the third floor is offline',
    details: 'A new network card is on order.',
    status: 'in_progress',
    priority: 'low',
    reporter: 'u2',
  },
]

export async function getTicket(store: ReadonlyStore, id: string): Promise<Ticket> {
  return (await store.get<Ticket>(id)) ?? sampleOrFail(id)
}

export async function* allTickets(store: ReadonlyStore): AsyncGenerator<Ticket> {
  const unchanged = new Map(SAMPLES.map((ticket) => [ticket.ticket_id, ticket]))
  let cursor: string | undefined
  do {
    const page = await store.list<Ticket>({ prefix: 'INC-', cursor })
    for (const { key, value } of page.entries) {
      unchanged.delete(key)
      yield value
    }
    cursor = page.cursor
  } while (cursor)
  yield* unchanged.values()
}

export async function addTicket(store: Store, fields: Omit<Ticket, 'ticket_id'>): Promise<Ticket> {
  for (;;) {
    const ticket = { ticket_id: `INC-${randomInt(10_000_000, 100_000_000)}`, ...fields }
    if (await store.put(ticket.ticket_id, ticket, { ifAbsent: true })) return ticket
  }
}

/** Reads again if another call changes the ticket meanwhile, so that neither change is lost. */
export async function changeTicket(store: Store, id: string, change: (ticket: Ticket) => Ticket): Promise<Ticket> {
  for (;;) {
    const stored = await store.get<Ticket>(id)
    const changed = change(stored ?? sampleOrFail(id))
    if (await store.put(id, changed, { ifEquals: stored })) return changed
  }
}

function sampleOrFail(id: string): Ticket {
  const sample = SAMPLES.find((ticket) => ticket.ticket_id === id)
  if (!sample) throw new ToolError(`There is no ticket ${id}. Use search_tickets to find the right id.`)
  return sample
}
