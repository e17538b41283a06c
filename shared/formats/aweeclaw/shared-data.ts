import type { Json } from '../../json/json.ts'
import { toPlain } from '../../json/plain.ts'
import { checkEntry } from '../../store/store.ts'
import { type ToolContext, toolOf } from '../../tool/context.ts'

/**
 * A scenario's shared values. AweeClaw reads and writes them synchronously, so they are all read from the store before
 * the tool runs, and the published ones are written before its result is recorded.
 */
export class SharedData {
  readonly #ctx: ToolContext
  readonly #values = new Map<string, Json>()
  readonly #published = new Set<string>()

  private constructor(ctx: ToolContext) {
    this.#ctx = ctx
  }

  static async load(ctx: ToolContext): Promise<SharedData> {
    const shared = new SharedData(ctx)
    let cursor: string | undefined
    do {
      const page = await ctx.store.list<Json>({ cursor, limit: 1000 })
      for (const { key, value } of page.entries) shared.#values.set(key, value)
      cursor = page.cursor
    } while (cursor)
    return shared
  }

  get(key: string): unknown {
    return structuredClone(this.#values.get(key))
  }

  /** Throws now what the store would throw later, while the tool can still deal with it. */
  publish(channel: string, data: unknown): void {
    if (toolOf(this.#ctx).effect === 'read') throw new Error("A tool whose effect is 'read' cannot publish data")
    const value = toPlain(data)
    checkEntry(channel, JSON.stringify(value))
    this.#values.set(channel, value)
    this.#published.add(channel)
  }

  async save(): Promise<void> {
    await Promise.all([...this.#published].map((key) => this.#ctx.store.put(key, this.#values.get(key))))
  }
}
