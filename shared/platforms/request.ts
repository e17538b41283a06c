import { type ExactJson, parseExact } from '../json/exact.ts'

const TIMEOUT_MS = 15_000

/** The other side answered, and not with success. */
export class HttpError extends Error {
  readonly status: number

  constructor(status: number, body: string) {
    super(`The answer was ${status}: ${body}`)
    this.status = status
  }

  /** Whether the same request would only be refused again. A key can be put right, so 401 and 403 are not. */
  get isFinal(): boolean {
    return this.status >= 400 && this.status < 500 && ![401, 403, 408, 409, 425, 429].includes(this.status)
  }
}

/** A request to a URL from the config. A redirect is a failure, so that nothing is ever sent anywhere else. */
export async function request(
  url: string,
  headers: Record<string, string>,
  body?: string,
  bodyTimeoutMs = TIMEOUT_MS,
): Promise<Response> {
  const controller = new AbortController()
  const timer = setTimeout(() => controller.abort(), TIMEOUT_MS)
  try {
    const response = await fetch(url, {
      method: body === undefined ? 'GET' : 'POST',
      headers: { ...(body !== undefined && { 'content-type': 'application/json' }), ...headers },
      body,
      redirect: 'manual',
      signal: controller.signal,
    })
    if (!response.ok) throw new HttpError(response.status, await response.text())
    setTimeout(() => controller.abort(), bodyTimeoutMs).unref()
    return response
  } finally {
    clearTimeout(timer)
  }
}

export const getJson = async (url: string, headers: Record<string, string>): Promise<ExactJson> =>
  parseExact(await (await request(url, headers)).text(), 512)

/** Its status is all that counts. */
export async function postOnly(url: string, headers: Record<string, string>, body: string): Promise<void> {
  await (await request(url, headers, body)).body?.cancel().catch(() => {})
}
