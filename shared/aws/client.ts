/** How many milliseconds this invocation has left. */
export type TimeLeft = () => number

/**
 * For DynamoDB and Secrets Manager, which answer in milliseconds: a silent connection is better tried again than
 * waited for. Every request that pertool makes of them is safe to repeat.
 */
export const QUICK_CLIENT = {
  maxAttempts: 4,
  requestHandler: { connectionTimeout: 2000, requestTimeout: 4000, throwOnRequestTimeout: true },
}

/** Enough to log the failure, for which the source map is read, even on a small share of a CPU. */
const ANSWERING_MS = 1000

/** Stops a request, retries and all, while there is still time to answer. */
export async function inTime<T>(
  timeLeft: TimeLeft,
  send: (options: { abortSignal: AbortSignal }) => Promise<T>,
): Promise<T> {
  const controller = new AbortController()
  const timer = setTimeout(() => controller.abort(), timeLeft() - ANSWERING_MS)
  try {
    return await send({ abortSignal: controller.signal })
  } finally {
    clearTimeout(timer)
  }
}

export const isNamed = (error: unknown, name: string): error is Error => error instanceof Error && error.name === name
