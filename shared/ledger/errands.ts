import type { ToolCall } from '../call/call.ts'
import { digest } from '../json/digest.ts'
import type { Answer } from '../model/answer.ts'
import { READ_RESULT } from '../model/contract.ts'
import type { Pending, PlatformName } from '../platforms/platforms.ts'
import type { Listed, Row, RowKey, Rows, Written } from './rows.ts'

/** How long a finished errand is kept, so that a late webhook or poll does not make it again. */
const RETENTION_MS = 30 * 24 * 60 * 60_000

export type Task =
  /** Ask the platform which calls the session waits for. `stirredAt` is its last sign of life. */
  | { readonly kind: 'poll'; readonly stirredAt: number }
  /** Run a call, or wait for `callId`, then record its `answer`, then post that. */
  | {
      readonly kind: 'answer'
      readonly to: Pending['to']
      /** Its `arguments` are empty once it has a `callId` or an `answer`. */
      readonly call: ToolCall
      readonly callId?: string
      /** Dropped when it has been delivered. So a `done` errand that still has it was dismissed. */
      readonly answer?: Answer
    }

/** Something that pertool owes a platform. Like a call's record, this is part of the ledger's stored format. */
export interface Errand {
  readonly id: string
  readonly platform: PlatformName
  readonly sessionId: string
  readonly task: Task
  readonly state: 'open' | 'undelivered' | 'done'
  readonly createdAt: number
  /** While a sweeper is at it, this is when its lease ends. */
  readonly dueAt: number
  /** Set before a post, and cleared with its outcome. Whoever finds it after the lease knows that a sweeper stopped. */
  readonly isPosting?: boolean
  readonly failure?: { readonly since: number; readonly count: number; readonly message: string }
}

/** Errands have rows of their own in the ledger's table, under keys that no tool's name can start with. */
export class Errands {
  readonly #rows: Rows
  readonly now: () => number

  constructor(rows: Rows, now: () => number) {
    this.#rows = rows
    this.now = now
  }

  /** Has a session polled at once, also if a sweeper is in the middle of that and may have missed something. */
  async watch(platform: PlatformName, sessionId: string): Promise<string> {
    const errand = this.#fresh(platform, sessionId, [], { kind: 'poll', stirredAt: this.now() })
    let { written, row } = await this.#put(errand)
    while (!written) ({ written, row } = await this.#put(errand, row))
    return errand.id
  }

  /** Notes a call that is to be answered. Gives nothing if it has been noted before. */
  async add(
    platform: PlatformName,
    call: ToolCall,
    to: Pending['to'],
    callId?: string,
  ): Promise<Row<Errand> | undefined> {
    const task = { kind: 'answer', to, call, callId } as const
    const { written, row } = await this.#put(
      this.#fresh(platform, call.sessionId ?? '', [call.caller.name, call.user ?? '', to], task),
    )
    return written ? row : undefined
  }

  /** Whether pertool has posted this answer, or still has it to post. After a dismissal it is the sender's again. */
  async delivers(platform: PlatformName, call: ToolCall, to: Pending['to']): Promise<boolean> {
    const row = await this.read(idOf(platform, call.sessionId ?? '', [call.caller.name, call.user ?? '', to]))
    return row !== undefined && !isDismissed(row.value)
  }

  async read(id: string): Promise<Row<Errand> | undefined> {
    return /^errand_[0-9a-f]{32}$/.test(id) ? this.#rows.get<Errand>(keyOf(id)) : undefined
  }

  /** Gives nothing if someone else changed it first, whose business it then is. */
  async change(row: Row<Errand>, change: Partial<Errand>): Promise<Row<Errand> | undefined> {
    const { written, row: after } = await this.#put({ ...row.value, ...change }, row)
    return written ? after : undefined
  }

  /** The `place` of an errand that waits for a call is that call's id. */
  async *list(
    state: 'open' | 'undelivered',
    after?: { pk: string; place: string },
  ): AsyncIterable<Listed & { id: string }> {
    for await (const listed of this.#rows.list(`errand ${state}`, { after: after && { ...after, sk: SORT_KEY } })) {
      yield { ...listed, id: listed.pk.slice(1) }
    }
  }

  #fresh(platform: PlatformName, sessionId: string, identity: (string | Pending['to'])[], task: Task): Errand {
    const id = idOf(platform, sessionId, identity)
    return { id, platform, sessionId, task, state: 'open', createdAt: this.now(), dueAt: this.now() }
  }

  #put(given: Errand, over?: Row<Errand>): Promise<Written<Errand>> {
    const errand = { ...given, task: withoutSpentArguments(given.task) }
    const { id, state, task, dueAt, createdAt } = errand
    if (state === 'done')
      return this.#rows.put(keyOf(id), { value: errand, over, expiresAt: this.now() + RETENTION_MS })
    const awaited = state === 'open' && task.kind === 'answer' ? task.callId : undefined
    const listing = { list: `errand ${state}`, place: awaited ?? String(createdAt), dueAt }
    return this.#rows.put(keyOf(id), { value: errand, over, listing })
  }
}

const SORT_KEY = 'errand'

const isDismissed = ({ state, task }: Errand): boolean =>
  state === 'done' && task.kind === 'answer' && task.answer !== undefined

/**
 * Arguments may hold a secret, and only the tool's own Lambda knows its secrets. So they are kept only for as long as
 * they are needed to make the call. `read_result` is made anew each time, until the call that it waits for has ended.
 */
function withoutSpentArguments(task: Task): Task {
  if (task.kind !== 'answer') return task
  const isSpent = task.answer !== undefined || (task.callId !== undefined && task.call.tool !== READ_RESULT.name)
  return isSpent ? { ...task, call: { ...task.call, arguments: '' } } : task
}

const idOf = (platform: PlatformName, sessionId: string, identity: (string | Pending['to'])[]): string =>
  `errand_${digest([platform, sessionId, ...identity]).slice(0, 32)}`

const keyOf = (id: string): RowKey => ({ pk: `#${id}`, sk: SORT_KEY })
