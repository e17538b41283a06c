import type { Entry } from './ledger.ts'

const MAX_CALLS = 256
const MAX_CALL_LENGTH = 8192
/** How long after a row was removed by hand, or the table restored, its answer can still be given. */
const MAX_AGE_MS = 5 * 60_000

/** The small calls that this process last saw succeed, by their keys. Nothing changes a call that has succeeded. */
export class Replays {
  readonly #calls = new Map<string, { entry: Entry; seenAt: number }>()

  note(key: string, entry: Entry, now: number): void {
    const { record, row } = entry
    if (record.state.name !== 'succeeded' || row.chunks || JSON.stringify(record).length > MAX_CALL_LENGTH) return
    this.#calls.delete(key)
    this.#calls.set(key, { entry, seenAt: now })
    const [oldest = ''] = this.#calls.keys()
    if (this.#calls.size > MAX_CALLS) this.#calls.delete(oldest)
  }

  get(key: string, now: number): Entry | undefined {
    const { entry, seenAt = 0 } = this.#calls.get(key) ?? {}
    return now < Math.min(seenAt + MAX_AGE_MS, entry?.record.expiresAt ?? Infinity) ? entry : undefined
  }
}
