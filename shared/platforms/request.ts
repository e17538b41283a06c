import { type ExactJson, parseExact } from '../json/exact.ts'

const TIMEOUT_MS = 15_000

/** Trying again would not help, so a person has to look. */
export class FinalError extends Error {}

/** Of the 4xx, these pass with time, or with a key that is put right. */
const PASSING = [401, 403, 408, 409, 425, 429]

/** A request to a URL from the config. A redirect is a failure, so that nothing is ever sent anywhere else. */
export async function request(
  url: string,
  headers: Record<string, string>,
  body?: string,
  timeoutMs = TIMEOUT_MS,
): Promise<Response> {
  const response = await fetch(url, {
    method: body === undefined ? 'GET' : 'POST',
    headers: { ...(body !== undefined && { 'content-type': 'application/json' }), ...headers },
    body,
    redirect: 'manual',
    signal: AbortSignal.timeout(timeoutMs),
  })
  const { ok, status } = response
  if (ok) return response
  const Failure = status >= 400 && status < 500 && !PASSING.includes(status) ? FinalError : Error
  throw new Failure(`The answer was ${status}: ${await response.text()}`)
}

export const getJson = async (url: string, headers: Record<string, string>): Promise<ExactJson> =>
  parseExact(await (await request(url, headers)).text(), 512)

/** Its status is all that counts. */
export async function postOnly(url: string, headers: Record<string, string>, body: string): Promise<void> {
  await (await request(url, headers, body)).body?.cancel().catch(() => {})
}
