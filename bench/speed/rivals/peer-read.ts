import { Hono } from 'hono'
import { handle } from 'hono/aws-lambda'
import { lookup, lookupInput, lookupOutput } from '../project/functions/_orders.ts'
import { logCall } from './log.ts'

const app = new Hono().post('/tools/get_order', async (c) => {
  const startedAt = performance.now()
  const input = lookupInput.safeParse(await c.req.json())
  if (!input.success) return c.json({ issues: input.error.issues }, 400)
  const output = lookupOutput.parse(lookup(input.data))
  logCall('get_order', c.req.header('idempotency-key'), startedAt)
  return c.json({ output })
})

export const handler = handle(app)
