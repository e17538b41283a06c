/** The fields that the router reads of API Gateway's payload format 2.0. */
export interface GatewayEvent {
  readonly rawPath: string
  readonly rawQueryString?: string
  readonly headers?: Readonly<Record<string, string | undefined>>
  readonly body?: string
  readonly isBase64Encoded?: boolean
  readonly requestContext: {
    readonly domainName?: string
    readonly stage?: string
    readonly http: { readonly method: string }
  }
}

export interface GatewayResult {
  readonly statusCode: number
  readonly headers: Record<string, string>
  readonly body: string
  readonly isBase64Encoded: boolean
}

/** Serves a gateway event as a standard request. The body's bytes stay as they were sent, for signatures. */
export async function serveEvent(
  event: GatewayEvent,
  serve: (request: Request) => Promise<Response>,
): Promise<GatewayResult> {
  const { domainName = 'router', stage, http } = event.requestContext
  const path = event.rawPath.startsWith(`/${stage}/`) ? event.rawPath.slice(`/${stage}`.length) : event.rawPath
  const headers = new Headers()
  for (const [name, value] of Object.entries(event.headers ?? {})) {
    // A Headers object holds bytes, one to a character. `headerText` turns them back.
    if (value !== undefined) headers.set(name, Buffer.from(value).toString('latin1'))
  }
  const hasBody = http.method === 'POST' && event.body
  const body = hasBody ? Buffer.from(event.body, event.isBase64Encoded ? 'base64' : 'utf8') : undefined

  const scheme = headers.get('x-forwarded-proto') === 'http' ? 'http' : 'https'
  const url = `${scheme}://${domainName}${path}?${event.rawQueryString ?? ''}`
  const response = await serve(new Request(url, { method: http.method, headers, body }))
  // As text, the body is escaped once more inside the result, which could double it past Lambda's 6 MB.
  const bytes = Buffer.from(await response.arrayBuffer())
  const isBase64Encoded = bytes.length > 1_000_000
  const answer = { statusCode: response.status, headers: Object.fromEntries(response.headers) }
  return { ...answer, body: bytes.toString(isBase64Encoded ? 'base64' : 'utf8'), isBase64Encoded }
}

/** A header as UTF-8 text, so that a user named in a header is the user of that name in a body. Empty is absent. */
export const headerText = (headers: Headers, name: string): string | undefined =>
  Buffer.from(headers.get(name) ?? '', 'latin1').toString() || undefined
