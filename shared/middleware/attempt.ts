import { failed, type Outcome, type Result, unknown } from '../call/outcome.ts'
import { own } from '../json/json.ts'
import { toPlain } from '../json/plain.ts'
import type { Entry, Ledger } from '../ledger/ledger.ts'
import { finish, isOwnedBy, noteStep } from '../ledger/lifecycle.ts'
import { type CallRecord, outcomeOf, type Step } from '../ledger/record.ts'
import { logAs } from '../log/current.ts'
import { isLong } from '../manifest.ts'
import { redactor } from '../secrets/redactor.ts'
import { ToolError, UnknownOutcomeError } from '../tool/tool-error.ts'
import type { Call, Handler } from './middleware.ts'

const CANCEL_POLL_MS = 1000

/** Whether this process won the call, rather than finding it in another's hands. */
export const holdsLease = ({ record }: Entry, owner: string): boolean =>
  record.state.name === 'running' && isOwnedBy(record, owner)

/** This process's run of a call whose lease it holds. */
export class OwnAttempt {
  readonly #ledger: Ledger
  readonly #owner: string
  readonly #steps = new Map<string, Promise<unknown>>()
  #entry: Entry
  /** Steps may run side by side, but their writes go one after another, each on the last. */
  #writes: Promise<unknown> = Promise.resolve()

  constructor(ledger: Ledger, entry: Entry, owner: string) {
    this.#ledger = ledger
    this.#entry = entry
    this.#owner = owner
  }

  /** Runs the tool, and records its result before answering. It never throws, since the tool may have started. */
  async run(call: Call, next: Handler): Promise<Outcome> {
    const { id, effect } = this.#entry.record
    const logger = logAs(call.tool.name, id)
    const cancellation = new AbortController()
    const watch = isLong(call.tool) ? setInterval(() => this.#passOnCancel(cancellation), CANCEL_POLL_MS) : undefined
    try {
      const once: Call['once'] = (name, step) => this.#once(name, step)
      const result = (await next({ ...call, id, logger, once, cancelSignal: cancellation.signal })) as Result
      return outcomeOf(await this.#update((record, now) => finish(record, this.#owner, result, now)))
    } catch (error) {
      logger.error('The tool ran, but its result could not be recorded', error)
      const cause = `${call.tool.name} ran, but its result could not be recorded`
      return { ...(effect === 'write' ? unknown(cause) : failed('crashed', cause)), callId: id }
    } finally {
      clearInterval(watch)
    }
  }

  #once(name: string, step: () => unknown): Promise<unknown> {
    const running = this.#steps.get(name) ?? this.#runStep(name, step)
    this.#steps.set(name, running)
    return running
  }

  async #runStep(name: string, step: () => unknown): Promise<unknown> {
    const earlier = own(this.#entry.record.steps, name)
    if (earlier?.isFinished) return structuredClone(earlier.result)
    if (earlier) throw new UnknownOutcomeError(`The step ${name} began earlier and never finished`)

    await this.#note(name, {})
    if (!holdsLease(this.#entry, this.#owner)) throw new UnknownOutcomeError('The call was given up on while it ran')
    let result: unknown
    try {
      result = await step()
    } catch (error) {
      if (error instanceof ToolError) {
        await this.#note(name, undefined)
        this.#steps.delete(name)
      }
      throw error
    }
    // The first run gets the recorded form too, so that it behaves as a later one will.
    const recorded = result === undefined ? undefined : redactor.json(toPlain(result))
    await this.#note(name, { isFinished: true, result: recorded })
    return structuredClone(recorded)
  }

  #note(name: string, step: Step | undefined): Promise<CallRecord> {
    return this.#update((record) => noteStep(record, this.#owner, name, step))
  }

  #update(change: (record: CallRecord, now: number) => CallRecord): Promise<CallRecord> {
    const write = this.#writes.then(async () => {
      this.#entry = await this.#ledger.update(this.#entry, change)
      return this.#entry.record
    })
    this.#writes = write.catch(() => {})
    return write
  }

  async #passOnCancel(cancellation: AbortController): Promise<void> {
    const entry = await this.#ledger.read(this.#entry.record.id).catch(() => undefined)
    if (entry?.record.isCancelled) cancellation.abort(new DOMException('The call was cancelled', 'AbortError'))
  }
}
