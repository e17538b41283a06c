// A stand-in for AgentWorks on loopback. Its documentation gives the interrupts' places and their answers. The paths,
// the bearer token, the field `message`, the stream's events and the form of a confirmation are guesses.
import { randomUUID } from 'node:crypto'
import { once } from 'node:events'
import { createServer } from 'node:http'
import { json } from 'node:stream/consumers'
import { setImmediate as nextTurn } from 'node:timers/promises'
import { WebSocketServer } from 'ws'
import { Agent, closingWords } from './agent.js'

/** @import { IncomingMessage, ServerResponse } from 'node:http' */
/** @import { Message, Plan, Session } from './agent.js' */

/** @param {Plan} plan */
export async function startAgentWorks(plan) {
  const token = randomUUID()
  const agent = new Agent(plan)
  /** What clients did wrong. @type {string[]} */
  const faults = []
  /** @type {(request: IncomingMessage) => boolean} */
  const isKnown = (request) => request.headers.authorization === `Bearer ${token}`

  const server = createServer(async (request, response) => {
    if (request.method !== 'POST' || request.url !== '/invoke') return response.writeHead(404).end()
    if (!isKnown(request)) return response.writeHead(401).end('Unknown token')
    try {
      const body = /** @type {Message} */ (await json(request))
      const session = body.interrupt_response
        ? agent.accept(body.session_id, body.interrupt_response).session
        : agent.begin({ session_id: body.session_id ?? randomUUID(), user_id: body.user_id }, body.message)
      await reply(response, session, body.stream === true)
    } catch (error) {
      faults.push(String(error))
      response.writeHead(400).end(String(error))
    }
  })

  const sockets = new WebSocketServer({
    server,
    path: '/socket',
    verifyClient: (/** @type {{ req: IncomingMessage }} */ { req }) => isKnown(req),
  })
  /** @type {(frame: string | Buffer) => void} */
  const push = (frame) => {
    for (const socket of sockets.clients) socket.send(frame)
  }
  /** @type {(session: Session, interrupt?: Message) => void} */
  const pushState = (session, interrupt = session.pending) => {
    const message_stream_reply = interrupt ? { interrupt } : { content: closingWords(session) }
    push(JSON.stringify({ meta: session.meta, message_stream_reply }))
  }
  /** Every frame from a client, as it came. @type {string[]} */
  const frames = []
  sockets.on('connection', (socket) => {
    socket.on('message', (data) => {
      frames.push(String(data))
      try {
        const { meta, interrupt_response } = JSON.parse(String(data))
        const { session, isRepeat } = agent.accept(meta.session_id, interrupt_response, meta)
        if (!isRepeat) pushState(session)
      } catch (error) {
        faults.push(String(error))
      }
    })
  })

  await once(server.listen(0, '127.0.0.1'), 'listening')
  const { port } = /** @type {import('node:net').AddressInfo} */ (server.address())
  return {
    invokeUrl: `http://127.0.0.1:${port}/invoke`,
    socketUrl: `ws://127.0.0.1:${port}/socket`,
    token,
    answers: agent.answers,
    faults,
    frames,
    sockets: sockets.clients,
    push,
    /** A user's message, whose interrupts go out over the WebSocket. @type {(meta: Message, message: string) => void} */
    ask: (meta, message) => pushState(agent.begin(meta, message)),
    /** Sends a session's latest interrupt over the WebSocket, answered or not. @type {(sessionId: string) => void} */
    redeliver(sessionId) {
      const session = agent.sessions.get(sessionId)
      if (!session) throw new Error(`There is no session ${sessionId}`)
      pushState(session, session.asked.at(-1))
    },
    stop() {
      for (const socket of sockets.clients) socket.terminate()
      server.close()
      server.closeAllConnections()
    },
  }
}

/** @type {(response: ServerResponse, session: Session, isStreamed: boolean) => Promise<unknown>} */
async function reply(response, session, isStreamed) {
  const { session_id } = session.meta
  const last = session.pending ? { pending_interrupt: session.pending } : { content: closingWords(session) }
  response.writeHead(200, { 'content-type': isStreamed ? 'text/event-stream' : 'application/json' })
  if (!isStreamed) return response.end(JSON.stringify({ session_id, ...last }))

  // Only the first event names the session, and the chunks end anywhere, even within a character.
  const events = [JSON.stringify({ session_id }), JSON.stringify(last), '[DONE]']
  const bytes = Buffer.from(`: hello\n\n${events.map((data) => `data: ${data}\n\n`).join('')}`)
  for (let start = 0; start < bytes.length; start += 5) {
    response.write(bytes.subarray(start, start + 5))
    await nextTurn()
  }
  return response.end()
}
