import { invalid, rejected } from '../call/outcome.ts'
import { parseUnrounded } from '../json/exact.ts'
import { needsPerson } from '../ledger/attention.ts'
import type { Entry, Ledger } from '../ledger/ledger.ts'
import { type CallRecord, outcomeOf, type State } from '../ledger/record.ts'
import type { ToolSpec } from '../manifest.ts'
import { fillKey } from '../tool/business-key.ts'
import type { Sender } from './authenticate.ts'
import { type CallDetails, detailsOf, Refusal } from './envelope.ts'

const PAGE_CALLS = 25
/** Well within the 6 MB that a Lambda may answer with, even after escaping. */
const PAGE_BYTES = 1_500_000

/** The lists of the index in which to look for each status. A dead lease is listed as running until it is swept. */
const LISTS: Record<string, readonly State['name'][]> = {
  '': ['unknown', 'running', 'awaiting_approval', 'suspended', 'queued'],
  awaiting_approval: ['awaiting_approval'],
  suspended: ['suspended'],
  outcome_unknown: ['unknown', 'running'],
  running: ['queued', 'running'],
}

export interface CallPage {
  calls: CallDetails[]
  /** Pass it as `cursor` for the next page. */
  next?: string
}

export function requireOperator({ isOperator, caller }: Sender, to: string): void {
  if (!isOperator) throw new Refusal(rejected('forbidden', `Only an operator may ${to}, and ${caller.name} is none`))
}

/** To others than its maker and the operators, a call is as good as not there. */
export async function visibleCall(
  ledger: Ledger,
  callId: string,
  { caller, user, isOperator }: Sender,
): Promise<Entry> {
  const entry = await ledger.read(callId)
  const isOwn = entry?.record.caller.name === caller.name && (user === undefined || user === entry.record.user)
  if (entry && (isOwn || isOperator)) return entry
  throw new Refusal(rejected('unknown_call', 'There is no such call. Reads and refused calls leave no record.'))
}

/** The open calls with a status or, without one, all that need a person. */
export async function listCalls(ledger: Ledger, status = '', cursor?: string): Promise<CallPage> {
  const lists = Object.hasOwn(LISTS, status) ? LISTS[status] : undefined
  if (!lists) throw badQuery('status', `Must be one of ${Object.keys(LISTS).filter(Boolean).join(', ')}`)
  const [, from = '0', place, pk] =
    /^(\d)~(\w{1,20})~([\w.#-]{1,200})$/.exec(Buffer.from(cursor ?? '', 'base64url').toString()) ?? []
  const after = place && pk ? { place, pk } : undefined
  if (cursor && !after) throw badQuery('cursor', 'Must be the `next` of an earlier page')

  const now = ledger.now()
  const matches = (record: CallRecord): boolean =>
    status ? outcomeOf(record).status === status : needsPerson(record, now)
  const calls: CallDetails[] = []
  let bytes = 0
  for (let index = Number(from); index < lists.length; index++) {
    const list = lists[index] as State['name']
    const dueBy = list === 'running' && status !== 'running' ? now : undefined
    for await (const listed of ledger.list(list, { after: index === Number(from) ? after : undefined, dueBy })) {
      const record = (await ledger.readHead(listed))?.record
      if (!record || !matches(record)) continue
      const details = detailsOf(record)
      bytes += Buffer.byteLength(JSON.stringify(details))
      if (calls.push(details) < PAGE_CALLS && bytes < PAGE_BYTES) continue
      return { calls, next: Buffer.from(`${index}~${listed.place}~${listed.pk}`).toString('base64url') }
    }
  }
  return { calls }
}

/** The call that holds a business key now. For a key with a template, `key` may be the arguments, as JSON. */
export async function findCall(
  ledger: Ledger,
  name: string,
  tool: ToolSpec | undefined,
  key: string,
): Promise<CallPage> {
  if (tool && !tool.businessKey)
    throw badQuery('tool', `${name} has no business key, so its calls are found by their ids`)
  const entry = await ledger.holderOf(
    name,
    typeof tool?.businessKey === 'string' ? keyFrom(tool.businessKey, key) : key,
  )
  if (!entry && !tool)
    throw new Refusal(rejected('unknown_tool', `There is no tool named ${JSON.stringify(name.slice(0, 128))}`))
  return { calls: entry ? [detailsOf(entry.record)] : [] }
}

function keyFrom(template: string, key: string): string {
  try {
    return key.startsWith('{') ? fillKey(template, parseUnrounded(key)) : key
  } catch {
    return key
  }
}

const badQuery = (path: string, message: string): Refusal => new Refusal(invalid('query', [{ path, message }]))
