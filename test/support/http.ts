import { once } from 'node:events'
import { createServer } from 'node:http'
import { buffer } from 'node:stream/consumers'
import { atEnd } from './project.ts'

/** A server on loopback that keeps the requests that it gets. */
export async function startServer(handle) {
  const requests = []
  const server = createServer(async (incoming, response) => {
    const bytes = await buffer(incoming).catch(() => Buffer.alloc(0))
    const request = {
      method: incoming.method,
      url: incoming.url,
      headers: incoming.headers,
      bytes,
      body: bytes.toString(),
    }
    requests.push(request)
    await handle(request, response)
  })
  await once(server.listen(0, '127.0.0.1'), 'listening')
  const stop = () => {
    server.close()
    server.closeAllConnections()
  }
  atEnd(stop)
  return { url: `http://127.0.0.1:${server.address().port}`, requests, server, stop }
}

export const sendJson = (response, value, status = 200) =>
  response.writeHead(status, { 'content-type': 'application/json' }).end(JSON.stringify(value))

/** The HTTP API as a caller uses it. A body that is text is sent as it is. */
export function clientOf({ url, keys }) {
  async function send(method, path, body, { caller = 'agent', key, user, session, wait, headers } = {}) {
    const named = {
      authorization: caller && `Bearer ${keys[caller]}`,
      'idempotency-key': key,
      'pertool-user': user && Buffer.from(user).toString('latin1'),
      'pertool-session': session,
      prefer: wait === undefined ? undefined : `wait=${wait}`,
      ...headers,
    }
    const isRaw = body === undefined || typeof body === 'string' || body instanceof Uint8Array
    const response = await fetch(url + path, {
      method,
      headers: Object.entries(named).filter(([, value]) => value),
      body: isRaw ? body : JSON.stringify(body),
    })
    const text = await response.text()
    const reply = { http: response.status, ...(text && JSON.parse(text)) }
    return Object.defineProperties(reply, { text: { value: text }, headers: { value: response.headers } })
  }
  return {
    get: (path, options) => send('GET', path, undefined, options),
    post: (path, body, options) => send('POST', path, body, options),
    call: (tool, input, options) => send('POST', `/tools/${tool}`, input, options),
    /** Sends an Invoke interrupt, and gives the reply with its `action` and parsed `data` at hand. */
    async interrupt(tool, input, { id = 'i1', session = 's1', user = 'u1', ...options } = {}) {
      const pending_interrupt = { interrupt_id: id, tool_name: tool, arguments: input }
      const body = { session_id: session, user_id: user, pending_interrupt }
      const reply = await send('POST', '/interrupts/agentworks', body, options)
      const { action, response_data } = reply.interrupt_response ?? {}
      return Object.assign(reply, { action, data: response_data && JSON.parse(response_data) })
    },
  }
}
