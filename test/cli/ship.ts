/** Three steps. The second fails as `fault` says, until the gate of the call's tag is opened. */
export const shipSource = (fields = "name: 'ship'") => `
  import { defineTool, ToolError } from 'pertool'
  import * as z from 'zod'
  import { effect, isOpen } from './_probe.ts'
  export default defineTool({
    inputSchema: z.object({ tag: z.string(), fault: z.enum(['refuses', 'dies', 'passes']).optional() }),
    requireApproval: ({ tag }) => tag.startsWith('held'),
    async execute({ tag, fault }, ctx) {
      await ctx.once('charge', () => effect(tag, { step: 'charge' }))
      const label = await ctx.once('label', () => {
        if (!fault || isOpen(tag)) return effect(tag, { step: 'label' })
        if (fault === 'dies') process.exit(1)
        throw new ToolError('No labels', { retryable: fault === 'passes' })
      })
      await ctx.once('mail', () => effect(tag, { step: 'mail' }))
      return { label }
    },
    ${fields},
  })`

export const stepsOf = (project, tag) => project.effects(tag).map(({ step }) => step)
