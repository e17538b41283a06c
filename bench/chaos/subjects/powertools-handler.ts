import { IdempotencyConfig, makeIdempotent } from '@aws-lambda-powertools/idempotency'
import { DynamoDBPersistenceLayer } from '@aws-lambda-powertools/idempotency/dynamodb'
import { QUICK_CLIENT } from '../../../shared/aws/client.ts'
import { TABLE } from '../../../shared/aws/tables.ts'
import { type Order, type Refund, sendRefund, TIMEOUT_SECONDS } from '../project/functions/_payments.ts'

const { IDEMPOTENCY_TABLE = '', PAYMENTS_URL = '' } = process.env

const persistenceStore = new DynamoDBPersistenceLayer({
  tableName: IDEMPOTENCY_TABLE,
  keyAttr: TABLE.partitionKey,
  sortKeyAttr: TABLE.sortKey,
  // pertool's retries and timeouts, so that a fault of the link is as hard on the one as on the other.
  clientConfig: QUICK_CLIENT,
})

const config = new IdempotencyConfig({
  eventKeyJmesPath: 'order_id',
  payloadValidationJmesPath: 'amount_cents',
  throwOnNoIdempotencyKey: true,
  // Longer than any run, so that no duplicate comes from a record's expiry.
  expiresAfterSeconds: 30 * 24 * 60 * 60,
})

const refund = makeIdempotent(
  (order: Order) => sendRefund(PAYMENTS_URL, order, AbortSignal.timeout(TIMEOUT_SECONDS * 1000)),
  { persistenceStore, config },
)

export function handler(order: Order, context: Parameters<typeof config.registerLambdaContext>[0]): Promise<Refund> {
  config.registerLambdaContext(context)
  return refund(order)
}
