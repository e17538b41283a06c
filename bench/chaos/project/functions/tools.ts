import { defineTool, ToolError } from 'pertool'
import { Declined, findReceipts, pay, type Receipt, SETTLE_SECONDS, TIMEOUT_SECONDS } from './_payments.ts'
import { formerOf, schemaOf, type ToolName, versionOf } from './_releases.ts'
import { SETTINGS } from './_settings.ts'

const { release, paymentsUrl, reconciles } = SETTINGS

function toolOf(tool: ToolName): object {
  const version = versionOf(tool, release)
  const { name, key, steps } = version
  const formerly = [
    ...formerOf(tool, release, 'key').map((idempotencyKey) => ({ idempotencyKey })),
    ...formerOf(tool, release, 'name').map((name) => ({ name })),
  ]
  return defineTool<ReturnType<typeof schemaOf>>({
    name,
    description: 'Pay a customer for an order, once.',
    inputSchema: schemaOf(version),
    effect: 'write',
    idempotencyKey: key ?? undefined,
    formerly: formerly.length > 0 ? formerly : undefined,
    timeoutSeconds: TIMEOUT_SECONDS,
    async execute({ order_id, amount_cents }, ctx) {
      const receipts: Receipt[] = []
      for (const step of steps) {
        const payment = { order_id, amount_cents, step, session: ctx.sessionId }
        const send = (): Promise<Receipt> => pay(paymentsUrl, payment, ctx.abortSignal).catch(explain)
        receipts.push(await (steps.length > 1 ? ctx.once(step, send) : send()))
      }
      return { receipts }
    },
    ...(reconciles && {
      settleSeconds: SETTLE_SECONDS,
      async reconcile({ order_id }, { step }) {
        const receipts = await findReceipts(paymentsUrl, order_id)
        if (step === undefined)
          return receipts.length < steps.length
            ? { outcome: 'not_executed' }
            : { outcome: 'succeeded', output: { receipts } }
        const output = receipts.find((receipt) => receipt.step === step)
        return output ? { outcome: 'succeeded', step, output } : { outcome: 'not_executed' }
      },
    }),
  })
}

function explain(error: unknown): never {
  throw error instanceof Declined ? new ToolError(error.message, { retryable: error.isPassing }) : error
}

export const refund: object = toolOf('refund')
export const credit: object = toolOf('credit')
export const voucher: object = toolOf('voucher')
export const cancel: object = toolOf('cancel')
export const exchange: object = toolOf('exchange')
