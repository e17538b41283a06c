import { createServer } from 'node:http'
import { getRequestListener } from '@hono/node-server'
import { type Context, Hono } from 'hono'
import { bodyLimit } from 'hono/body-limit'
import { rejected } from '../../shared/call/outcome.ts'
import { MAX_REQUEST_BYTES } from '../../shared/limits.ts'
import { respond } from '../../shared/router/envelope.ts'
import { type GatewayEvent, type GatewayResult, headerText } from '../../shared/router/gateway.ts'
import { ROUTES } from '../../shared/router/routes.ts'
import { listen, type Service } from './listen.ts'
import type { Pool } from './pool.ts'

/** API Gateway's own limit. The router has a lower one, which is the one that users meet. */
const MAX_BODY_BYTES = 10 * 1024 * 1024

/** Plays API Gateway: the stack's routes, each turned into an event for the router's own bundle. */
export function startGateway(port: number, id: string, router: () => Pool): Promise<Service> {
  const app = new Hono()
  const tooLarge = (): Response => respond(rejected('too_large', `A request may have ${MAX_REQUEST_BYTES} bytes`))
  app.use(bodyLimit({ maxSize: MAX_BODY_BYTES, onError: tooLarge }))
  app.get('/_local/id', (c) => c.text(id))

  for (const { method, path } of ROUTES) {
    app.on(method, path.replace(/\{(\w+)\}/g, ':$1'), async (c) => {
      const event = JSON.stringify(await eventOf(c))
      const result = await router().invoke(event)
      if (result === 'throttled' || result.failed) return c.json({ message: 'Internal Server Error' }, 500)
      const { statusCode, headers, body }: GatewayResult = JSON.parse(result.payload)
      return new Response(body || null, { status: statusCode, headers })
    })
  }
  app.notFound((c) => c.json({ message: 'Not Found' }, 404))
  return listen(createServer(getRequestListener(app.fetch, { overrideGlobalObjects: false })), port)
}

async function eventOf({ req }: Context): Promise<GatewayEvent> {
  const { pathname, search } = new URL(req.url)
  const { headers } = req.raw
  return {
    rawPath: pathname,
    rawQueryString: search.slice(1),
    headers: Object.fromEntries([...headers.keys()].map((name) => [name, headerText(headers, name)])),
    body: Buffer.from(await req.arrayBuffer()).toString('base64'),
    isBase64Encoded: true,
    requestContext: { stage: '$default', http: { method: req.method } },
  }
}
