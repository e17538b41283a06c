import { invalid, rejected } from '../call/outcome.ts'
import { scopeRefusal } from '../call/scopes.ts'
import { parseUnrounded } from '../json/exact.ts'
import { needsPerson } from '../ledger/attention.ts'
import type { Entry, Ledger } from '../ledger/ledger.ts'
import { outcomeOf, type State } from '../ledger/record.ts'
import type { Listed } from '../ledger/rows.ts'
import { MAX_TOOL_NAME_LENGTH } from '../limits.ts'
import type { ToolSpec } from '../manifest.ts'
import { fillKey } from '../tool/business-key.ts'
import { argumentAt, namesIn } from '../tool/template.ts'
import type { Sender } from './authenticate.ts'
import type { Backend } from './backend.ts'
import { parseMessage } from './body.ts'
import { undeliveredDetails } from './deliveries.ts'
import { type CallDetails, detailsOf, Refusal } from './envelope.ts'

const PAGE_CALLS = 25
/** Well within the 6 MB that a Lambda may answer with, even after escaping. */
const PAGE_BYTES = 1_500_000

/** The lists of the index in which to look for each status. A dead lease is listed as running until it is swept. */
const LISTS: Record<string, readonly (State['name'] | 'undelivered')[]> = {
  '': ['unknown', 'running', 'awaiting_approval', 'suspended', 'queued', 'undelivered'],
  awaiting_approval: ['awaiting_approval'],
  suspended: ['suspended'],
  outcome_unknown: ['unknown', 'running'],
  running: ['queued', 'running'],
  undelivered: ['undelivered'],
}

export interface CallPage {
  calls: CallDetails[]
  /** Pass it as `cursor` for the next page. */
  next?: string
}

export function requireOperator({ isOperator, caller }: Sender, to: string): void {
  if (!isOperator) throw new Refusal(rejected('forbidden', `Only an operator may ${to}, and ${caller.name} is none`))
}

/** A user's tokens differ in their scopes, and a narrow one must not read or carry on what a wider one began. */
export function requireTokenScopes({ hasToken, caller }: Sender, tool: ToolSpec | undefined): void {
  const refusal = hasToken && tool && scopeRefusal({ name: 'the token', scopes: caller.scopes }, tool)
  if (refusal) throw new Refusal(refusal)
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
export async function listCalls(backend: Backend, status = '', cursor?: string): Promise<CallPage> {
  const lists = Object.hasOwn(LISTS, status) ? LISTS[status] : undefined
  if (!lists) throw badQuery('status', `Must be one of ${Object.keys(LISTS).filter(Boolean).join(', ')}`)
  const [, from = '0', place, pk] =
    /^(\d)~(\w{1,20})~([\w.#-]{1,200})$/.exec(Buffer.from(cursor ?? '', 'base64url').toString()) ?? []
  const after = place && pk ? { place, pk } : undefined
  if (cursor && !(after && Number(from) < lists.length))
    throw badQuery('cursor', 'Must be the `next` of an earlier page')

  const calls: CallDetails[] = []
  let bytes = 0
  for (const [index, list] of lists.entries()) {
    if (index < Number(from)) continue
    for await (const [listed, details] of detailsOn(
      backend,
      list,
      status,
      index === Number(from) ? after : undefined,
    )) {
      bytes += Buffer.byteLength(JSON.stringify(details))
      if (calls.push(details) < PAGE_CALLS && bytes < PAGE_BYTES) continue
      return { calls, next: Buffer.from(`${index}~${listed.place}~${listed.pk}`).toString('base64url') }
    }
  }
  return { calls }
}

/** The index lags, so each row is read, and passed over unless it still belongs. */
async function* detailsOn(
  backend: Backend,
  list: State['name'] | 'undelivered',
  status: string,
  after?: { pk: string; place: string },
): AsyncIterable<[Listed, CallDetails]> {
  const { ledger, errands } = backend
  if (list === 'undelivered') {
    for await (const listed of errands.list(list, after)) {
      const errand = (await errands.read(listed.id))?.value
      if (errand?.state === list) yield [listed, await undeliveredDetails(backend, errand)]
    }
    return
  }
  const now = ledger.now()
  for await (const listed of ledger.list(list, {
    after,
    dueBy: list === 'running' && status !== 'running' ? now : undefined,
  })) {
    const record = (await ledger.readHead(listed))?.record
    if (record && (status ? outcomeOf(record).status === status : needsPerson(record, now)))
      yield [listed, detailsOf(record)]
  }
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
  const keys = typeof tool?.businessKey === 'string' ? keysFrom(tool.businessKey, key) : [key]
  // A tool that is gone may have left calls, but none had a longer name, which the table could refuse as a key.
  const holders =
    name.length > MAX_TOOL_NAME_LENGTH ? [] : await Promise.all(keys.map((each) => ledger.holderOf(name, each)))
  const entry = holders.find(Boolean)
  if (!entry && !tool)
    throw new Refusal(
      rejected('unknown_tool', `There is no tool named ${JSON.stringify(name.slice(0, MAX_TOOL_NAME_LENGTH))}`),
    )
  return { calls: entry ? [detailsOf(entry.record)] : [] }
}

/** What the operator may mean: the whole key, the value of its one argument, or its arguments as JSON. */
function keysFrom(template: string, key: string): string[] {
  const names = namesIn(template, 'argument')
  if (!/^\s*\{\s*"/.test(key))
    return [key, ...(names.length === 1 ? [fillKey(template, { [names[0] ?? '']: key })] : [])]
  parseMessage(key)
  const input = parseUnrounded(key)
  const missing = names.find((name) => argumentAt(input, name) === undefined)
  if (missing) throw badQuery('key', `Lacks ${missing}, which the business key ${template} is made from`)
  return [fillKey(template, input)]
}

const badQuery = (path: string, message: string): Refusal => new Refusal(invalid('query', [{ path, message }]))
