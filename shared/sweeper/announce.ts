import { digest } from '../json/digest.ts'
import type { CallRecord } from '../ledger/record.ts'
import { APPROVAL_SECRET } from '../manifest.ts'
import { detailsOf } from '../router/envelope.ts'
import type { Secrets } from '../secrets/secrets.ts'
import { fillSecrets, namesIn } from '../tool/template.ts'

const TIMEOUT_MS = 10_000

/** Posts a waiting call to the project's webhook, signed as Standard Webhooks has it. */
export async function announce(record: CallRecord, url: string, secrets: Secrets): Promise<void> {
  const values = await secrets.getAll([APPROVAL_SECRET, ...namesIn(url, 'secret')])
  if ('error' in values) throw new Error(values.error.message)
  const [{ Webhook }, { sendOnce }] = await Promise.all([
    import('standardwebhooks'),
    import('../executors/http/send.ts'),
  ])

  const now = new Date()
  const data = detailsOf(record)
  const body = JSON.stringify({
    type: `call.${data.status === 'running' ? 'stuck' : data.status}`,
    timestamp: now.toISOString(),
    data,
  })
  // The same on every try, so that the receiver can drop a repeat.
  const id = `msg_${digest([record.id, record.version]).slice(0, 32)}`
  const headers = {
    'content-type': 'application/json',
    'webhook-id': id,
    'webhook-timestamp': String(Math.floor(now.getTime() / 1000)),
    'webhook-signature': new Webhook(values.byName[APPROVAL_SECRET] ?? '').sign(id, now, body),
  }
  const request = { method: 'POST', url: fillSecrets(url, values.byName), headers, body }
  const { status } = await sendOnce(request, AbortSignal.timeout(TIMEOUT_MS))
  if (status >= 300) throw new Error(`The webhook answered ${status}`)
}
