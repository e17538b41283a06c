import type { Context } from 'hono'
import { parseCallId } from '../../call/identity.ts'
import { invalid } from '../../call/outcome.ts'
import { outcomeOf } from '../../ledger/record.ts'
import type { Sender } from '../authenticate.ts'
import { decodeText, readBytes } from '../body.ts'
import { findCall, listCalls, requireOperator, requireTokenScopes, visibleCall } from '../calls.ts'
import { decideCall } from '../decide.ts'
import { decideDelivery } from '../deliveries.ts'
import { detailsOf, respond } from '../envelope.ts'
import { ACTIONS, DELIVERY_ACTIONS } from '../routes.ts'
import { type Endpoints, type Env, logAnswer, preferredWaitMs } from './endpoints.ts'

/** Reading calls that were made earlier, and deciding on them and on their deliveries. */
export const calls: Endpoints = (app, { catalogue, authenticator }) => {
  async function senderAbout(c: Context<Env>, callId: string): Promise<Sender> {
    const sender = await authenticator.byKey(c.req.raw.headers)
    requireTokenScopes(sender, catalogue.named(parseCallId(callId)?.tool ?? ''))
    return sender
  }

  app.get('/calls', async (c) => {
    requireOperator(await authenticator.byKey(c.req.raw.headers), 'list calls')
    const { status, cursor, tool, key } = c.req.query()
    if (tool === undefined && key === undefined) return c.json(await listCalls(c.env, status, cursor))
    if (!tool || !key)
      return respond(invalid('query', [{ path: tool ? 'key' : 'tool', message: 'tool and key go together' }]))
    return c.json(await findCall(c.env.ledger, tool, catalogue.named(tool), key))
  })

  app.get('/calls/:id', async (c) => {
    const sender = await senderAbout(c, c.req.param('id'))
    const { record } = await visibleCall(c.env.ledger, c.req.param('id'), sender)
    return respond(outcomeOf(record), sender.isOperator ? detailsOf(record) : undefined)
  })

  for (const action of ACTIONS) {
    app.post(`/calls/:id/${action}`, async (c) => {
      const startedAt = performance.now()
      const sender = await senderAbout(c, c.req.param('id'))
      const body = decodeText(await readBytes(c.req.raw))
      const request = {
        action,
        callId: c.req.param('id'),
        version: c.req.query('version'),
        body,
        sender,
        waitMs: preferredWaitMs(c),
      }
      const outcome = await decideCall(c.env, (name) => catalogue.named(name), request)
      logAnswer(c, outcome, { tool: parseCallId(request.callId)?.tool ?? '', caller: sender.caller.name, startedAt })
      return respond(outcome)
    })
  }

  for (const action of DELIVERY_ACTIONS) {
    app.post(`/deliveries/:id/${action}`, async (c) => {
      requireOperator(await authenticator.byKey(c.req.raw.headers), `${action} a delivery`)
      return c.json(await decideDelivery(c.env, c.req.param('id'), action))
    })
  }
}
