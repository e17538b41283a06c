import { ledgerPrefix } from '../../shared/aws/tables.ts'
import type { CallRecord } from '../../shared/ledger/record.ts'
import type { Envelope } from '../../shared/router/envelope.ts'
import { LEDGER_TABLE } from '../local/tables.ts'

const MOMENTS = ['before the effect', 'after the effect'] as const

export type Moment = (typeof MOMENTS)[number]

type Item = Partial<Record<string, { S?: string; N?: string; B?: string }>>

interface Plan {
  readonly tool: string
  readonly moment: Moment
  /** The parts of large records, by sort key. They are written before the row that counts them. */
  readonly chunks: Map<string, Buffer>
  /** The call that has taken its lease since the plan was made. */
  callId?: string
  isDone?: boolean
}

/**
 * Kills a tool's process at one of its two writes to the ledger: once its claim has landed, or as its result is on the
 * way. The process is waiting for the tables at both, so the moment is exact and the bundle needs no hook.
 */
export class Crashes {
  readonly #kill: (tool: string) => void
  readonly #plans = new Map<string, Plan>()

  constructor(kill: (tool: string) => void) {
    this.#kill = kill
  }

  /** Throws if there was nothing to kill, because a test of a crash must not pass without one. */
  async during(tool: string, moment: Moment, request: () => Promise<Envelope>): Promise<Envelope> {
    if (!MOMENTS.includes(moment))
      throw new TypeError(`kill is ${JSON.stringify(moment)}. Use '${MOMENTS.join("' or '")}'.`)
    if (this.#plans.has(tool)) throw new Error(`Another call of ${tool} is about to be killed. Await that one first.`)
    const plan: Plan = { tool, moment, chunks: new Map() }
    this.#plans.set(tool, plan)
    const envelope = await request().finally(() => this.#plans.delete(tool))
    if (plan.isDone) return envelope
    throw new Error(`${tool} was not killed ${moment}: ${whyNot(envelope)}`)
  }

  async intercept(operation: string, body: string, send: () => Promise<boolean>): Promise<boolean> {
    const { plan, record } = (operation === 'PutItem' && this.#plannedWrite(body)) || {}
    const isRunning = record?.state.name === 'running'
    if (plan && record && !isRunning && record.id === plan.callId) return this.#crash(plan)

    const isAccepted = await send()
    // A duplicate's claim is refused, and starts nothing.
    if (!plan || !isRunning || !isAccepted) return true
    plan.callId ??= record.id
    return plan.moment === 'before the effect' ? this.#crash(plan) : true
  }

  #crash(plan: Plan): false {
    plan.isDone = true
    this.#kill(plan.tool)
    return false
  }

  #plannedWrite(body: string): { plan: Plan; record?: CallRecord } | undefined {
    const { TableName, Item: item }: { TableName: string; Item: Item } = JSON.parse(body)
    const plan = [...this.#plans.values()].find(({ tool }) => item.pk?.S?.startsWith(ledgerPrefix(tool)))
    if (TableName !== LEDGER_TABLE || !plan || plan.isDone) return undefined
    if (item.bytes?.B) plan.chunks.set(item.sk?.S ?? '', Buffer.from(item.bytes.B, 'base64'))

    const parts = Array.from({ length: Number(item.chunks?.N ?? 0) }, (_, index) => `chunk#${item.stamp?.S}#${index}`)
    const json = item.json?.S ?? Buffer.concat(parts.flatMap((key) => plan.chunks.get(key) ?? [])).toString()
    // The ledger also has rows that only point at a call.
    const row = json ? JSON.parse(json) : undefined
    return { plan, record: row?.state?.name ? row : undefined }
  }
}

function whyNot({ status, replayed, error, version }: Envelope): string {
  if (replayed) return 'the answer was a replay. Use a new key, and new arguments if the tool has a business key.'
  if (status === 'awaiting_approval') return 'it awaits approval. Give kill to approve instead.'
  if (status === 'rejected') return `it was refused with ${error?.code}: ${error?.message}`
  if (version === 0) return 'the call has no record in the ledger, like any read, and so no claim or result to stop at.'
  return `it never got that far, and is ${status}. ${error?.message ?? ''}`.trimEnd()
}
