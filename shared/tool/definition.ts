import type { Accepted, Parsed, Schema } from '../schema/infer.ts'
import type { ReadonlyStore, Store } from '../store/store.ts'
import type { ReconcileContext, RequestContext, Suspended, ToolContext } from './context.ts'

/**
 * What running a tool twice would do.
 *
 * - `read`: nothing. Every delivery runs.
 * - `idempotent`: no harm. Duplicates are answered from the ledger, and after a crash it runs again.
 * - `write`: harm. It needs a key, and after a crash it never runs again by itself.
 */
export type Effect = 'read' | 'idempotent' | 'write'

/** An IAM statement that allows something. */
export interface Permission {
  actions: readonly string[]
  resources: readonly string[]
  conditions?: Record<string, Record<string, string | readonly string[]>>
}

/** The fields of a tool that are plain data, each of which `pertool.config.ts` can override. */
export interface ToolSettings {
  /** When a model should choose this tool, and what it does not do. */
  description?: string
  descriptionZh?: string
  tags?: readonly string[]
  /** Longer notes, for people. */
  doc?: string
  examples?: readonly { input: unknown; output?: unknown }[]
  /** Callable, but not listed. Default: false. */
  hidden?: boolean
  /** Default: `write`. */
  effect?: Effect
  /** The caller needs every one. */
  scopes?: readonly string[]
  /** The secrets that it may read, as `ctx.secrets`. */
  secrets?: readonly string[]
  /** The namespace of the key-value store that it may use, as `ctx.store`. Tools can share one. */
  store?: string
  /** What else its role may do. */
  permissions?: readonly Permission[]
  /** Files and folders to ship with it, from the folder of its source. A command finds them in its working directory. */
  files?: readonly string[]
  /** Default: 20. Past 25, and up to 900, the tool runs asynchronously. */
  timeoutSeconds?: number
  /** Default: 512. */
  memoryMb?: number
  /** Reserved concurrency: calls beyond it are `throttled`. Default: the account's shared pool. */
  concurrency?: number
  /** How many instances are kept warm. Default: none. */
  provisioned?: number
  /** How long a settled call is remembered. Default: 30 days, and a succeeded business key for good. */
  retentionDays?: number
  /** The most that a model sees of a result at once. Default: 50,000. */
  maxModelCharacters?: number
  /** How long a call waits for approval before it expires. Default: a day. */
  approvalSeconds?: number
  /** How long after the lease the business system may still commit, and so `reconcile` can't be sure. Default: 300. */
  settleSeconds?: number
  /** `allow` runs a write again although an identical one may be under way, or its end unknown. Default: `refuse`. */
  duplicates?: 'refuse' | 'allow'
  /** For AweeClaw's TypeScript tools: whose data `publishData` and `getSharedData` reach. Default: `user`. */
  sharedData?: 'user' | 'everyone'
}

/** A name or a business key that a tool has had. A field that is left out has not changed since. */
export interface Former<Key = string> {
  name?: string
  /** `null` if it had none. */
  idempotencyKey?: Key | null
}

type StoreFor<E> = [E] extends ['read'] ? ReadonlyStore : Store

export interface ToolDefinition<
  In extends Schema = Schema,
  Out extends Schema | undefined = Schema | undefined,
  Secret extends string = string,
  E extends Effect = Effect,
  Conf extends Schema | undefined = Schema | undefined,
  Asks extends Schema | undefined = Schema | undefined,
  Hears extends Schema | undefined = Schema | undefined,
  Result = Accepted<Out>,
> extends ToolSettings {
  name: string
  /** zod or JSON Schema, of an object. Default: no arguments. */
  inputSchema?: In
  outputSchema?: Out
  configSchema?: Conf
  /** What the tool passes to `ctx.suspend`, and what a resume must bring. */
  suspendSchema?: Asks
  resumeSchema?: Hears
  effect?: E
  secrets?: readonly Secret[]
  /** What makes two calls the same action, whoever sends them and under whatever id: a template or a function. */
  idempotencyKey?:
    | string
    | ((input: Parsed<In>, ctx: RequestContext<Secret, Parsed<Conf>, ReadonlyStore>) => MaybePromise<string | number>)
  /** Its earlier names and business keys, oldest first, so that the calls made under them still count. */
  formerly?: readonly Former<ToolDefinition<In, Out, Secret, E, Conf>['idempotencyKey']>[]
  /** Decides for this user and these arguments. Only `true` allows; a `ToolError` refuses with a reason. */
  authorize?(input: Parsed<In>, ctx: RequestContext<Secret, Parsed<Conf>, ReadonlyStore>): MaybePromise<boolean>
  /** Holds the call until an operator approves it. A function holds it unless it returns `false`. */
  requireApproval?:
    | boolean
    | ((input: Parsed<In>, ctx: RequestContext<Secret, Parsed<Conf>, ReadonlyStore>) => MaybePromise<boolean>)
  execute(
    input: Parsed<In>,
    ctx: ToolContext<Secret, Parsed<Conf>, StoreFor<E>, Accepted<Asks>, Parsed<Hears>>,
  ): MaybePromise<Result | Suspended>
  /** Asks the business system what became of a call whose outcome is unknown. Returns nothing if it can't tell. */
  reconcile?(
    input: Parsed<In>,
    ctx: ReconcileContext<Secret, Parsed<Conf>, StoreFor<E>>,
  ): MaybePromise<Reconciled<NoInfer<Accepted<Out>>> | undefined>
  /** What a model sees in place of the output. */
  toModelOutput?(
    output: Out extends undefined ? Result : Parsed<Out>,
    ctx: RequestContext<Secret, Parsed<Conf>, ReadonlyStore>,
  ): unknown
}

type Reconciled<Output> =
  | { outcome: 'succeeded'; output: Output }
  /** Of `ctx.step`, whose result need not fit the tool's output schema. */
  | { outcome: 'succeeded'; step: string; output: unknown }
  | { outcome: 'not_executed' }

type MaybePromise<T> = T | Promise<T>

const DEFINED = Symbol.for('pertool.tool')

/** Marks a tool for the compiler to find, and gives its functions their types. */
export function defineTool<
  const In extends Schema = { type: 'object' },
  const Out extends Schema | undefined = undefined,
  const Secret extends string = never,
  E extends Effect = 'write',
  const Conf extends Schema | undefined = undefined,
  const Asks extends Schema | undefined = undefined,
  const Hears extends Schema | undefined = undefined,
  const Result extends Accepted<Out> = Accepted<Out>,
>(
  definition: ToolDefinition<In, Out, Secret, E, Conf, Asks, Hears, Result>,
): ToolDefinition<In, Out, Secret, E, Conf, Asks, Hears, Result> {
  return Object.assign({ [DEFINED]: true }, definition)
}

export const isDefinedTool = (value: unknown): value is ToolDefinition =>
  typeof value === 'object' && value !== null && DEFINED in value
