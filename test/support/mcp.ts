/** A tool call over MCP with no request key. Gives `isError` and what the model reads, or else the HTTP status. */
export async function callOverMcp({ stack }, name, input, user = 'ann') {
  const response = await fetch(`${stack.url}/mcp`, {
    method: 'POST',
    headers: {
      authorization: `Bearer ${stack.keys.agent}`,
      'content-type': 'application/json',
      accept: 'application/json, text/event-stream',
      'pertool-user': user,
    },
    body: JSON.stringify({ jsonrpc: '2.0', id: 1, method: 'tools/call', params: { name, arguments: input } }),
  })
  const { result } = JSON.parse(/\{.*\}/s.exec(await response.text())[0])
  if (!result) return { http: response.status }
  const [{ text }] = result.content
  return { isError: result.isError ?? false, told: text.startsWith('{') ? JSON.parse(text) : text }
}
