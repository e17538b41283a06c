import { randomUUID } from 'node:crypto'
import { defineTool } from 'pertool'
import * as z from 'zod'

export default defineTool({
  name: 'create_note',
  description: 'Save a note for the current user. Each call saves a new one.',
  inputSchema: z.object({ text: z.string().min(1).max(2000).describe('What to remember') }),
  outputSchema: z.object({ note_id: z.string() }),
  examples: [{ input: { text: 'Call the supplier' } }],
  // A write runs at most once for a request, however often that request is delivered.
  effect: 'write',
  store: 'notes',
  async execute({ text }, ctx) {
    const note_id = randomUUID()
    await ctx.store.put(note_id, { text, user: ctx.user })
    return { note_id }
  },
})
