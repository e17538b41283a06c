import { IdempotencyConfig, makeIdempotent } from '@aws-lambda-powertools/idempotency'
import { DynamoDBPersistenceLayer } from '@aws-lambda-powertools/idempotency/dynamodb'
import { Hono } from 'hono'
import { handle } from 'hono/aws-lambda'
import { refund, refundInput, refundOutput } from '../project/functions/_orders.ts'
import { logCall } from './log.ts'

const { IDEMPOTENCY_TABLE = '', LOCAL_CACHE } = process.env

const persistenceStore = new DynamoDBPersistenceLayer({
  tableName: IDEMPOTENCY_TABLE,
  keyAttr: 'pk',
  sortKeyAttr: 'sk',
})
const config = new IdempotencyConfig({
  eventKeyJmesPath: 'key',
  payloadValidationJmesPath: 'input',
  throwOnNoIdempotencyKey: true,
  useLocalCache: Boolean(LOCAL_CACHE),
})

const refundOnce = makeIdempotent(
  async ({ input }: { key?: string; input: Parameters<typeof refund>[0] }) => refundOutput.parse(refund(input)),
  { persistenceStore, config },
)

type Bindings = { lambdaContext: Parameters<typeof config.registerLambdaContext>[0] }

const app = new Hono<{ Bindings: Bindings }>().post('/tools/refund_order', async (c) => {
  const startedAt = performance.now()
  const input = refundInput.safeParse(await c.req.json())
  if (!input.success) return c.json({ issues: input.error.issues }, 400)
  config.registerLambdaContext(c.env.lambdaContext)
  const key = c.req.header('idempotency-key')
  const output = await refundOnce({ key, input: input.data })
  logCall('refund_order', key, startedAt)
  return c.json({ output })
})

export const handler = handle(app)
