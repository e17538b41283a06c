import { ledgerPrefix } from '../aws/tables.ts'
import type { ToolCall } from '../call/call.ts'
import { type Address, addressOf, formatCallId, hashBusinessKey, parseCallId } from '../call/identity.ts'
import { randomUUID } from '../crypto.ts'
import type { Json } from '../json/json.ts'
import { listingOf } from './attention.ts'
import { asOf, expire, freesKey, isPastWindow, isSettled, kept, retentionMs, supersede } from './lifecycle.ts'
import type { CallFacts, CallRecord, State } from './record.ts'
import type { Replays } from './replays.ts'
import type { Listed, Row, RowKey, Rows, Written } from './rows.ts'

/** A call as it stands now, with the row that it was read from. */
export interface Entry {
  readonly record: CallRecord
  readonly row: Row<CallRecord>
}

/** A request's wish to make a call. */
export interface Claim {
  readonly address: Address
  readonly facts: CallFacts
  /** Whether the request has a key of its own, and so may come again. */
  readonly isRepeatable: boolean
}

export type Conflict = 'key_taken' | 'key_reused'

/** Gives the next record of a call that failed in a way that lets a duplicate run it again. */
type Retake = (released: CallRecord, isNewRequest: boolean) => CallRecord

type Move = { readonly write: CallRecord } | { readonly answer: Entry | Conflict }

/** Notes that a request was a duplicate of another's call, whose answer is therefore its own for good. */
interface Pointer {
  readonly joined: string
  readonly expiresAt: number
}

/**
 * The record of calls. Under each key, the row `call` holds the call that has the key now. Rows `request#<hash>` hold
 * the calls that had it before, and the pointers of requests that joined one.
 *
 * There are no locks: every write is conditional on the row being as it was read, and is thought over again if not.
 */
export class Ledger {
  readonly #rows: Rows
  readonly #replays: Replays | undefined
  readonly now: () => number

  constructor(rows: Rows, now: () => number, replays?: Replays) {
    this.#rows = rows
    this.now = now
    this.#replays = replays
  }

  /** Makes the call, with `fresh` as its record, or finds the one that the request is a duplicate of. */
  async claim(claim: Claim, fresh: CallRecord, again: Retake): Promise<Entry | Conflict> {
    const remembered = this.#remembered(claim)
    if (remembered) return remembered

    const { address, facts } = claim
    // Most keys are new, so the first request is the write, with no read before it.
    let { written, row } = await this.#write(headKey(address), fresh)
    while (!(written && row)) {
      const head = await this.#current(row)
      const move = head ? await this.#moveAgainst(head, claim, fresh, again) : { write: fresh }
      if ('answer' in move) return move.answer
      ;({ written, row } = await this.#write(headKey(address), move.write, head?.row ?? row))
    }
    // Only now: joined any earlier, a request whose retake failed would come back as one that the approval was given to.
    // The call is under way, so this must not fail the request.
    if (row.value.id !== facts.id && claim.isRepeatable) await this.#join(address, row.value).catch(() => {})
    return { record: row.value, row }
  }

  /** The call that this very request made or joined, with these very arguments. Writes nothing. */
  async recall(claim: Claim): Promise<Entry | undefined> {
    const head = await this.readHead(headKey(claim.address))
    if (!head) return undefined
    const own = await this.#ownCall(claim, head, true)
    return own && !conflictBetween(own.record, claim.facts) ? own : undefined
  }

  async read(callId: string): Promise<Entry | undefined> {
    const address = parseCallId(callId)
    if (!address) return undefined
    const head = await this.readHead(headKey(address))
    if (head?.record.id === callId) return head
    return head?.record.hasEarlier ? this.#archived(address) : undefined
  }

  /** Keeps, for a day, a result that has no record and is too long to show at once. Gives the id to read it by. */
  async keep({ tool, caller, user, sessionId }: ToolCall, output: Json): Promise<string> {
    const deliveryId = randomUUID()
    const address = addressOf({ tool, caller, user, sessionId, arguments: '', deliveryId })
    const about = { id: formatCallId(address), tool, caller, user, sessionId, deliveryId, input: null, fingerprint: '' }
    await this.#write(
      headKey(address),
      kept({ ...about, effect: 'read', hasBusinessKey: false, retentionDays: 1 }, output, this.now()),
    )
    return about.id
  }

  /** The call that has a business key now. */
  holderOf(tool: string, businessKey: string): Promise<Entry | undefined> {
    return this.readHead(headKey({ tool, key: hashBusinessKey(businessKey) }))
  }

  async readHead({ pk }: Pick<RowKey, 'pk'>): Promise<Entry | undefined> {
    return this.#current(await this.#rows.get<CallRecord>({ pk, sk: HEAD }))
  }

  /** The open calls in one state, as the index has them. */
  list(
    state: State['name'],
    { after, dueBy }: { after?: { pk: string; place: string }; dueBy?: number },
  ): AsyncIterable<Listed> {
    return this.#rows.list(state, { after: after && { ...after, sk: HEAD }, dueBy })
  }

  /** Applies a change to the call as it stands, however often others get in between. Gives the call afterwards. */
  async update(entry: Entry, change: (record: CallRecord, now: number) => CallRecord): Promise<Entry> {
    for (let current = entry; ; ) {
      const next = change(current.record, this.now())
      if (next === current.record) return current
      const { written, row } = await this.#write(headKey(addressIn(next)), next, current.row)
      if (written) return this.#noted({ record: next, row })
      const latest = row?.value.id === next.id ? this.#entry(row) : await this.read(next.id)
      if (!latest) throw new Error(`The call ${next.id} is no longer in the ledger`)
      current = latest
    }
  }

  /** What a claim does about the call that has its key: take its place, run it again, or take its answer. */
  async #moveAgainst(head: Entry, claim: Claim, fresh: CallRecord, again: Retake): Promise<Move> {
    const { address, facts, isRepeatable } = claim
    const own = await this.#ownCall(claim, head)
    if (!own && (makesWayFor(head.record, facts) || isPastWindow(head.record, this.now()))) {
      await this.#archive(head.record)
      return { write: { ...fresh, hasEarlier: true } }
    }

    const entry = own ?? head
    const { record } = entry
    const conflict = conflictBetween(record, facts)
    if (conflict) return { answer: conflict }
    // However often the router invokes the tool for one delivery, that delivery is one attempt.
    if (entry === head && record.state.name === 'released' && record.deliveryId !== facts.deliveryId)
      return { write: again(record, !own) }
    if (!own && isRepeatable && !isSettled(record)) await this.#join(address, record)
    return { answer: this.#noted(entry) }
  }

  /** Only where the ledger would give this very call: a request may have an earlier one of its own under the key. */
  #remembered({ address, facts }: Claim): Entry | undefined {
    const entry = this.#replays?.get(headKey(address).pk, this.now())
    if (!entry || conflictBetween(entry.record, facts) || isPastWindow(entry.record, this.now())) return undefined
    return entry.record.id === facts.id || !entry.record.hasEarlier ? entry : undefined
  }

  #noted(entry: Entry): Entry {
    this.#replays?.note(headKey(addressIn(entry.record)).pk, entry, this.now())
    return entry
  }

  /**
   * A call is archived before its key is taken, and this reads in the opposite order, so it can't miss one. It looks
   * past the head only where that can change the answer, unless `always` is set.
   */
  async #ownCall({ address, facts, isRepeatable }: Claim, head: Entry, always = false): Promise<Entry | undefined> {
    const { record } = head
    if (record.id === facts.id || record.deliveryId === facts.deliveryId) return head
    if (!isRepeatable || !(always || record.hasEarlier || freesKey(record))) return undefined

    const row = await this.#rows.get<CallRecord | Pointer>(requestKey(address))
    if (!row || !('joined' in row.value)) return this.#entry(row as Row<CallRecord> | undefined)
    if (row.value.expiresAt <= this.now()) return undefined
    return row.value.joined === record.id ? head : this.read(row.value.joined)
  }

  async #archived(address: Address): Promise<Entry | undefined> {
    const row = await this.#rows.get<CallRecord | Pointer>(requestKey(address))
    return row && 'id' in row.value ? this.#entry(row as Row<CallRecord>) : undefined
  }

  async #archive(record: CallRecord): Promise<void> {
    const key = requestKey(addressIn(record))
    const closed = supersede(record, this.now())
    // A copy may be there already, from a request that then lost the race for the key. The later one counts.
    const isStale = (row: Row<CallRecord> | undefined): boolean => {
      const copy = row && 'id' in row.value ? this.#entry(row)?.record : undefined
      return !copy || copy.version < closed.version
    }
    let { written, row } = await this.#write(key, closed)
    while (!written && isStale(row)) ({ written, row } = await this.#write(key, closed, row))
  }

  async #join(address: Address, record: CallRecord): Promise<void> {
    const expiresAt = this.now() + retentionMs(record)
    await this.#rows.put<Pointer>(requestKey(address), { value: { joined: record.id, expiresAt }, expiresAt })
  }

  #write(key: RowKey, record: CallRecord, over?: Row<unknown>): Promise<Written<CallRecord>> {
    return this.#rows.put(key, { value: record, over, expiresAt: record.expiresAt, listing: listingOf(record) })
  }

  /** With an ending that has come due written first. */
  async #current(row: Row<CallRecord> | undefined): Promise<Entry | undefined> {
    const entry = this.#entry(row)
    return entry && this.update(entry, expire)
  }

  #entry(row: Row<CallRecord> | undefined): Entry | undefined {
    const record = row && asOf(row.value, this.now())
    return record && { record, row }
  }
}

const HEAD = 'call'

const headKey = ({ tool, key }: Omit<Address, 'request'>): RowKey => ({ pk: ledgerPrefix(tool) + key, sk: HEAD })

const requestKey = (address: Address): RowKey => ({ ...headKey(address), sk: `request#${address.request}` })

const addressIn = (record: CallRecord): Address => parseCallId(record.id) as Address

function conflictBetween(record: CallRecord, facts: CallFacts): Conflict | undefined {
  if (record.caller.name !== facts.caller.name || record.user !== facts.user) return 'key_taken'
  return record.fingerprint === facts.fingerprint ? undefined : 'key_reused'
}

/** A call that may run again is carried on by a request for the same thing, rather than replaced by it. */
const makesWayFor = (record: CallRecord, facts: CallFacts): boolean =>
  freesKey(record) && (isSettled(record) || conflictBetween(record, facts) !== undefined)
