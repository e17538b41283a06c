import { type Context, Hono } from 'hono'
import type { ToolCall } from '../call/call.ts'
import { type Outcome, rejected } from '../call/outcome.ts'
import { outcomeOf } from '../ledger/record.ts'
import { createLogger } from '../log/logger.ts'
import type { Manifest } from '../manifest.ts'
import { PLATFORM_NAMES, PLATFORMS } from '../platforms/platforms.ts'
import type { Secrets } from '../secrets/secrets.ts'
import { Authenticator } from './authenticate.ts'
import { decodeText, parseMessage, readBytes } from './body.ts'
import { Catalogue, contractOf } from './catalogue.ts'
import { type Backend, dispatch } from './dispatch.ts'
import { Refusal, respond } from './envelope.ts'

type Env = { Bindings: Backend }

export function createApp(manifest: Manifest, secrets: Secrets): Hono<Env> {
  const app = new Hono<Env>()
  const authenticator = new Authenticator(manifest, secrets)
  const catalogue = new Catalogue(manifest)

  /** Every door's calls come through here. */
  async function run(c: Context<Env>, call: ToolCall): Promise<Outcome> {
    const startedAt = performance.now()
    const tool = catalogue.find(call.tool, call.caller)
    const outcome = 'error' in tool ? tool : await dispatch(c.env, tool, call, preferredWaitMs(c))
    logAnswer(c, outcome, { tool: call.tool.slice(0, 128), caller: call.caller.name, startedAt })
    return outcome
  }

  app.get('/health', (c) => c.json({ status: 'ok' }))

  app.get('/tools', async (c) => {
    const { caller } = await authenticator.byKey(c.req.raw.headers)
    return c.json({ tools: catalogue.listFor(caller).map(contractOf) })
  })

  app.post('/tools/:name', async (c) => {
    const { isOperator: _, ...sender } = await authenticator.byKey(c.req.raw.headers)
    const text = decodeText(await readBytes(c.req.raw))
    return respond(await run(c, { ...sender, tool: c.req.param('name'), arguments: text }))
  })

  app.get('/calls/:id', async (c) => {
    const { caller, isOperator, user } = await authenticator.byKey(c.req.raw.headers)
    const record = (await c.env.ledger.read(c.req.param('id')))?.record
    const isOwn = record?.caller === caller.name && (user === undefined || user === record.user)
    if (record && (isOwn || isOperator)) return respond(outcomeOf(record))
    return respond(rejected('unknown_call', 'There is no such call. Reads and refused calls leave no record.'))
  })

  for (const name of PLATFORM_NAMES) {
    app.post(`/interrupts/${name}`, async (c) => {
      const { headers } = c.req.raw
      const body = await readBytes(c.req.raw)
      const signer = manifest.platforms[name]?.caller
      const { isOperator: _, ...sender } =
        signer && headers.has('webhook-signature')
          ? await authenticator.bySignature(headers, body, name, signer)
          : await authenticator.byKey(headers)
      const { answer } = await PLATFORMS[name]()
      return answer({ message: parseMessage(decodeText(body)), sender, manifest, run: (call) => run(c, call) })
    })
  }

  app.onError((error, c) => {
    // `dispatch` never throws, so whatever did came before any tool could start.
    if (!(error instanceof Refusal)) createLogger({}).error('The router failed', error)
    const failure =
      error instanceof Refusal ? error.failure : rejected('unavailable', 'Nothing was done. Try again shortly.')
    logAnswer(c, failure)
    return respond(failure)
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
    replayed: outcome.replayed ?? false,
    duration_ms: call ? Math.round(performance.now() - call.startedAt) : null,
  })
}
