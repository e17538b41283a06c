const parsed = (text) => (/^[[{"\d]/.test(text) ? JSON.parse(text) : text)

/**
 * Each way by which a model's call reaches the router, as `(tool, input, { id, user, session, wait })`. Each gives the
 * HTTP status, and as `told` what the model sees, if anything.
 */
export function modelDoorsOf(app) {
  async function forward(door, reply, { id, ...options }, read) {
    const answer = await app.post(`/interrupts/${door}`, { id: `reply ${id}`, ...reply }, options)
    return { http: answer.http, told: answer.http === 200 ? parsed(read(answer)) : undefined }
  }
  return {
    async agentworks(tool, input, options) {
      const { http, data } = await app.interrupt(tool, input, options)
      return { http, told: data }
    },
    openai(name, input, options) {
      const output = [{ type: 'function_call', call_id: 'call_0', name, arguments: JSON.stringify(input) }]
      return forward('openai', { output }, options, (answer) => answer.input[0].output)
    },
    anthropic(name, input, options) {
      const content = [{ type: 'tool_use', id: 'toolu_0', name, input }]
      return forward('anthropic', { content }, options, (answer) => answer.content[0].content)
    },
    /** It has no id for a call. */
    async mcp(name, input, { user, session, wait } = {}) {
      const headers = {
        authorization: `Bearer ${app.stack.keys.agent}`,
        'content-type': 'application/json',
        accept: 'application/json, text/event-stream',
        'pertool-user': user,
        'pertool-session': session,
        prefer: wait === undefined ? undefined : `wait=${wait}`,
      }
      const response = await fetch(`${app.stack.url}/mcp`, {
        method: 'POST',
        headers: Object.entries(headers).filter(([, value]) => value),
        body: JSON.stringify({ jsonrpc: '2.0', id: 1, method: 'tools/call', params: { name, arguments: input } }),
      })
      const { result } = JSON.parse(/\{.*\}/s.exec(await response.text())[0])
      return { http: response.status, told: result && parsed(result.content[0].text) }
    },
  }
}
