import { cp, writeFile } from 'node:fs/promises'
import { join } from 'node:path'
import { LocalStack } from '../../../cli/local/stack.ts'
import type { CallError } from '../../../shared/call/errors.ts'
import { BENCH } from '../../harness.ts'
import { exchange } from '../project/functions/_http.ts'
import type { Refund } from '../project/functions/_payments.ts'
import type { Answer, Subject } from './subject.ts'

/** A tool of bench/chaos/project, called over HTTP through the gateway and the router, with the sweeper running. */
export const pertool = (name: string, tool: string): Subject => ({
  name,
  async deploy({ folder, paymentsUrl, link }) {
    await cp(join(BENCH, 'chaos/project'), folder, { recursive: true })
    const config = { name: 'chaos', tools: { [tool]: { config: { paymentsUrl } } } }
    await writeFile(join(folder, 'pertool.config.ts'), `export default ${JSON.stringify(config)}`)
    const stack = await LocalStack.start({ root: folder, port: 0, link, onLog: () => {} })

    return {
      send({ order, requestKey }) {
        // A longer wait would tie up the sender's few lanes for the whole lease of an attempt that died.
        const headers = { authorization: `Bearer ${stack.keys.agent}`, 'idempotency-key': requestKey, prefer: 'wait=1' }
        return exchange<Envelope>(`${stack.url}/tools/${tool}`, { headers }, order).then(answerOf, () => ({
          status: 'retryable',
        }))
      },
      stop: () => stack.stop(),
    }
  },
})

/** The gateway's own errors have none of these. */
type Envelope = { status?: string; output?: Refund; error?: CallError }

function answerOf({ status, output, error }: Envelope): Answer {
  if (status === 'succeeded') return { status, refund: output as Refund }
  if (status === 'outcome_unknown') return { status: 'unknown' }
  return { status: !error || error.retryable ? 'retryable' : 'refused' }
}
