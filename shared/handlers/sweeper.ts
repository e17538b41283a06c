import { openBackend } from '../aws/lambda.ts'
import { secretsManager } from '../aws/secrets-manager.ts'
import { createLogger } from '../log/logger.ts'
import type { Manifest } from '../manifest.ts'
import { Secrets } from '../secrets/secrets.ts'
import { announce } from '../sweeper/announce.ts'
import { attendOrLog, type Report, type Sweeper, sweep } from '../sweeper/sweep.ts'
import type { LambdaHandler } from './lambda.ts'

/** The schedule's event has no `callId`, and means a whole round. */
export type SweeperEvent = { readonly callId?: string }

export function sweeperHandler(manifest: Manifest): LambdaHandler<SweeperEvent, Report | undefined> {
  const tools = new Map(manifest.tools.map((tool) => [tool.name, tool]))
  const secrets = new Secrets(secretsManager())
  const { webhookUrl } = manifest.approvals

  return async ({ callId }, context) => {
    const sweeper: Sweeper = {
      ...openBackend(() => context.getRemainingTimeInMillis()),
      toolNamed: (name) => tools.get(name),
      announce: async (record) => (webhookUrl ? announce(record, webhookUrl, secrets) : undefined),
    }
    if (callId) return void (await attendOrLog(sweeper, sweeper.ledger.read(callId)))

    const report = await sweep(sweeper)
    createLogger({}).info('sweep', {
      ...report,
      needs_person: Object.values(report).reduce((sum, count) => sum + count),
    })
    return report
  }
}
