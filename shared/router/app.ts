import { type Context, Hono } from 'hono'
import type { ToolCall } from '../call/call.ts'
import { parseCallId } from '../call/identity.ts'
import { invalid, type Outcome, rejected } from '../call/outcome.ts'
import type { ExactJson } from '../json/exact.ts'
import { outcomeOf } from '../ledger/record.ts'
import { createLogger } from '../log/logger.ts'
import type { Manifest } from '../manifest.ts'
import { PLATFORM_NAMES, PLATFORMS, type Visit } from '../platforms/platforms.ts'
import type { Secrets } from '../secrets/secrets.ts'
import { Authenticator, type Sender } from './authenticate.ts'
import type { Backend } from './backend.ts'
import { decodeText, parseMessage, readBytes } from './body.ts'
import { callTool, tellModel } from './calling.ts'
import { findCall, listCalls, requireOperator, requireTokenScopes, visibleCall } from './calls.ts'
import { Catalogue } from './catalogue.ts'
import { decideCall } from './decide.ts'
import { decideDelivery } from './deliveries.ts'
import { detailsOf, Refusal, respond } from './envelope.ts'
import { ACTIONS, DELIVERY_ACTIONS, RESOURCE_METADATA } from './routes.ts'

type Env = { Bindings: Backend }

export function createApp(manifest: Manifest, secrets: Secrets): Hono<Env> {
  const app = new Hono<Env>()
  const authenticator = new Authenticator(manifest, secrets)
  const catalogue = new Catalogue(manifest)

  async function run(c: Context<Env>, call: ToolCall): Promise<Outcome> {
    const startedAt = performance.now()
    const outcome = await callTool(c.env, catalogue, call, preferredWaitMs(c))
    logAnswer(c, outcome, { tool: call.tool.slice(0, 128), caller: call.caller.name, startedAt })
    return outcome
  }

  async function senderAbout(c: Context<Env>, callId: string): Promise<Sender> {
    const sender = await authenticator.byKey(c.req.raw.headers)
    requireTokenScopes(sender, catalogue.named(parseCallId(callId)?.tool ?? ''))
    return sender
  }

  /** A platform's format has no place for a call's id, so where a request makes one call, headers tell of it. */
  async function serveDoor(
    c: Context<Env>,
    { isOperator: _, hasToken = false, ...sender }: Sender,
    serve: (visitWith: (message: ExactJson) => Visit) => Promise<Response>,
  ): Promise<Response> {
    const outcomes: Outcome[] = []
    const response = await serve((message) => ({
      message,
      sender,
      hasToken,
      manifest,
      backend: c.env,
      async run(call) {
        const outcome = await run(c, call)
        outcomes.push(outcome)
        return outcome
      },
      tell: (call, outcome, limit) => tellModel(c.env, catalogue, call, outcome, limit),
    }))
    const [only, another] = outcomes
    if (only && !another) {
      response.headers.set('pertool-replayed', String(only.replayed ?? false))
      if (only.callId) response.headers.set('pertool-call-id', only.callId)
    }
    return response
  }

  app.get('/health', (c) => c.json({ status: 'ok' }))

  app.get('/tools', async (c) => {
    const { caller } = await authenticator.byKey(c.req.raw.headers)
    return c.json({ tools: catalogue.contractsFor(caller) })
  })

  app.post('/tools/:name', async (c) => {
    const { isOperator: _, hasToken: __, ...sender } = await authenticator.byKey(c.req.raw.headers)
    const text = decodeText(await readBytes(c.req.raw))
    return respond(await run(c, { ...sender, tool: c.req.param('name'), arguments: text }))
  })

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

  for (const name of PLATFORM_NAMES) {
    app.post(`/interrupts/${name}`, async (c) => {
      const { headers } = c.req.raw
      const body = await readBytes(c.req.raw)
      const signer = manifest.platforms[name]?.caller
      const sender =
        signer && headers.has('webhook-signature')
          ? await authenticator.bySignature(headers, body, name, signer)
          : await authenticator.byKey(headers)
      const { answer } = await PLATFORMS[name]()
      return serveDoor(c, sender, (visitWith) => answer(visitWith(parseMessage(decodeText(body)))))
    })
  }

  app.post('/mcp', async (c) => {
    const sender = await authenticator.byKey(c.req.raw.headers)
    const body = await readBytes(c.req.raw)
    const { serveMcp } = await import('../platforms/mcp.ts')
    return serveDoor(c, sender, (visitWith) => serveMcp(c.req.raw, body, visitWith, catalogue))
  })

  // Clients ask for a stream, and to end their session. 405 is how the protocol says that there is neither.
  app.on(['GET', 'DELETE'], '/mcp', (c) => c.body(null, 405, { allow: 'POST' }))

  app.on('GET', [RESOURCE_METADATA, `${RESOURCE_METADATA}/mcp`], (c) => {
    const { jwt, name, tools } = manifest
    if (!jwt) return c.json({ message: 'Not Found' }, 404)
    const offered = catalogue.listFor({ name: jwt.caller, scopes: tools.flatMap(({ scopes }) => scopes) })
    const scopes = [...new Set(offered.flatMap((tool) => tool.scopes))]
    return c.json({
      resource: new URL('/mcp', c.req.url).href,
      resource_name: name,
      authorization_servers: [jwt.issuer],
      bearer_methods_supported: ['header'],
      ...(scopes.length > 0 && { scopes_supported: scopes }),
    })
  })

  app.get('/openapi.json', async (c) => {
    const { caller } = await authenticator.byKey(c.req.raw.headers)
    const { openApiOf } = await import('./openapi.ts')
    return c.json(openApiOf(catalogue.contractsFor(caller), { title: manifest.name }))
  })

  app.onError((error, c) => {
    // `dispatch` and `follow` never throw, so whatever did came before this request could start a tool.
    if (!(error instanceof Refusal)) createLogger({}).error('The router failed', error)
    const failure =
      error instanceof Refusal
        ? error.failure
        : rejected('unavailable', 'The ledger or a secret could not be reached. It is safe to try again.')
    logAnswer(c, failure)
    const response = respond(failure)
    if (response.status === 401 && manifest.jwt && c.req.path === '/mcp') {
      const metadata = new URL(`${RESOURCE_METADATA}/mcp`, c.req.url)
      response.headers.set('www-authenticate', `Bearer resource_metadata="${metadata}"`)
    }
    return response
  })

  return app
}

/** `Prefer: wait=<seconds>` (RFC 7240) shortens the wait for a call that is running elsewhere. */
function preferredWaitMs(c: Context): number {
  const [, seconds] = /\bwait\s*=\s*(\d+)/i.exec(c.req.header('prefer') ?? '') ?? []
  return seconds === undefined ? Infinity : Number(seconds) * 1000
}

function logAnswer(c: Context, outcome: Outcome, call?: { tool: string; caller: string; startedAt: number }): void {
  createLogger({ tool: call?.tool ?? null, call_id: outcome.callId ?? null }).info('answer', {
    route: c.req.routePath,
    caller: call?.caller ?? null,
    status: outcome.status,
    code: 'error' in outcome ? outcome.error.code : null,
    version: outcome.version ?? 0,
    replayed: outcome.replayed ?? false,
    duration_ms: call ? Math.round(performance.now() - call.startedAt) : null,
  })
}
