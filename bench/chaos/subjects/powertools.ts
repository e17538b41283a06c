import { join } from 'node:path'
import { Pool } from '../../../cli/local/pool.ts'
import { Reaper } from '../../../cli/local/reaper.ts'
import { STORE_TABLE, startTables } from '../../../cli/local/tables.ts'
import { lambdaTimeoutSeconds } from '../../../shared/limits.ts'
import { awsEnvironment, bundleByHand } from '../../harness.ts'
import { TIMEOUT_SECONDS } from '../project/functions/_payments.ts'
import type { Subject } from './subject.ts'

/** The peer's bundle in the same kind of process, with the same timeout, invoked directly as Lambda would. */
export const powertools: Subject = {
  name: 'Powertools',
  isPeer: true,
  async deploy({ folder, paymentsUrl, link }) {
    await bundleByHand('chaos/subjects/powertools-handler.ts', folder)
    const tables = await startTables(join(folder, 'tables'))
    const environment = {
      ...awsEnvironment(await link(tables.url)),
      IDEMPOTENCY_TABLE: STORE_TABLE,
      PAYMENTS_URL: paymentsUrl,
    }
    const reaper = new Reaper()
    const pool = new Pool(
      { folder, environment, timeoutSeconds: lambdaTimeoutSeconds(TIMEOUT_SECONDS) },
      reaper,
      () => {},
    )

    return {
      async send({ order }) {
        const result = await pool.invoke(JSON.stringify(order))
        // Its one error that is not worth a retry is for other arguments, which this load never sends.
        if (result === 'throttled' || result.failed) return { status: 'retryable' }
        return { status: 'succeeded', refund: JSON.parse(result.payload) }
      },
      async stop() {
        await pool.stop()
        await Promise.all([reaper.stop(), tables.stop()])
      },
    }
  },
}
