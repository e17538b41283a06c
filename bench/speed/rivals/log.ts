let isCold = true

/** The line that pertool logs for each call. */
export function logCall(tool: string, callId: string | undefined, startedAt: number): void {
  const about = { time: new Date().toISOString(), level: 'info', tool, call_id: callId, message: 'call' }
  const result = { status: 'succeeded', duration_ms: Math.round(performance.now() - startedAt), cold_start: isCold }
  isCold = false
  process.stdout.write(`${JSON.stringify({ ...about, ...result })}\n`)
}
