import { join } from 'node:path'
import { build } from 'esbuild'
import { Pool } from '../../cli/local/pool.ts'
import { Reaper } from '../../cli/local/reaper.ts'
import { STORE_TABLE, startTables } from '../../cli/local/tables.ts'
import { lambdaTimeoutSeconds } from '../../shared/limits.ts'
import { TIMEOUT_SECONDS } from '../project/functions/_payments.ts'
import { BENCH, type Subject } from './subject.ts'

/** The peer's bundle in the same kind of process, with the same timeout, invoked directly as Lambda would. */
export const powertools: Subject = {
  name: 'Powertools',
  isPeer: true,
  async deploy({ folder, paymentsUrl, link }) {
    await build({
      entryPoints: [join(BENCH, 'subjects/powertools-handler.ts')],
      outfile: join(folder, 'index.mjs'),
      bundle: true,
      minify: true,
      platform: 'node',
      format: 'esm',
      mainFields: ['module', 'main'],
      banner: { js: 'import{createRequire as __require}from"node:module";const require=__require(import.meta.url);' },
    })
    const tables = await startTables(join(folder, 'tables'))
    const environment = {
      AWS_LAMBDA_FUNCTION_NAME: 'refund',
      AWS_REGION: 'us-east-1',
      AWS_ACCESS_KEY_ID: 'local',
      AWS_SECRET_ACCESS_KEY: 'local',
      AWS_ENDPOINT_URL: await link(tables.url),
      AWS_EC2_METADATA_DISABLED: 'true',
      AWS_CONFIG_FILE: 'none',
      AWS_SHARED_CREDENTIALS_FILE: 'none',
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
