import type { AsyncLocalStorage } from 'node:async_hooks'
import { callKeyOf, stepKeyOf } from '../call/identity.ts'
import { type Failure, failed, stopped } from '../call/outcome.ts'
import { digest } from '../json/digest.ts'
import type { Json } from '../json/json.ts'
import { toPlain } from '../json/plain.ts'
import type { Step } from '../ledger/record.ts'
import type { FinishedStep } from '../ledger/step-rows.ts'
import { conceal } from '../secrets/markers.ts'
import type { ExecutorStep, Once, StepContext } from '../tool/context.ts'
import { ToolError, UnknownOutcomeError } from '../tool/tool-error.ts'
import type { Call } from './middleware.ts'
import { revealed } from './restore.ts'

/** `execute` itself, or a step: whatever an executor or another step can run within. */
interface Scope {
  readonly owner: Steps
  readonly name?: string
  readonly key?: string
  readonly isRead?: boolean
  executors: number
  /** The names of its executors that said that they did not happen, by their fingerprints. */
  readonly refused: Map<string, string>
  /** The steps within it, at any depth, that are done. If it fails and is tried again, they are skipped. */
  readonly done: FinishedStep[]
}

interface Plan extends Pick<Step, 'fingerprint' | 'followsFailure'> {
  readonly name: string
  readonly run: (ctx: StepContext) => unknown
  readonly isRead: boolean
  /** It has the key of the step that it runs within. */
  readonly inheritsKey?: boolean
  readonly isRecorded: boolean
}

/** Made with the first step, since it slows every promise of the process a little. */
let scopes: AsyncLocalStorage<Scope> | undefined

/** Notes whether anyone has asked how it ends. `await` asks a subclass through `then`. */
class Watched<T> extends Promise<T> {
  isWatched = false

  // biome-ignore lint/suspicious/noThenProperty: this is a promise
  override then<A, B>(...handlers: Parameters<Promise<T>['then']>): Promise<A | B> {
    this.isWatched = true
    return super.then(...handlers) as Promise<A | B>
  }
}

/** The steps of one run of `execute`. Without a record they just run, each with its key. */
export class Steps {
  readonly #call: Call
  /** What earlier runs finished, and this one has not come to yet. */
  readonly #finished: Map<string, FinishedStep>
  readonly #root: Scope = { owner: this, executors: 0, refused: new Map(), done: [] }
  readonly #names = new Set<string>()
  readonly #open = new Set<Promise<unknown>>()
  readonly #failures: { name: string; isUnseen(): boolean }[] = []
  #first: string | undefined
  #phase: 'running' | 'returned' | 'ended' = 'running'
  /** It stands even if the tool catches the error that tells of it. */
  #stop?: Failure
  /** Whether the tool has looked at the call's own key, which a step may then have sent. */
  hasReadKey = false

  private constructor(call: Call, finished: FinishedStep[]) {
    this.#call = call
    this.#finished = new Map(finished.map((step) => [step.name, step]))
    this.#first = call.stepLog?.firstStep
  }

  /** Gives a failure if a result of an earlier run can't be had, before any of the tool's code runs. */
  static async of(call: Call): Promise<Steps | Failure> {
    const stored = await call.stepLog
      ?.finished()
      .catch((error) => call.logger.error('The ledger failed', error) ?? null)
    if (stored === null)
      return failed('tool_error', `${call.tool.name} could not read its steps, so it did not go on`, true)
    const finished: FinishedStep[] = []
    for (const step of stored ?? []) {
      const { name, result, marker, isLost, isFinished: isFormat1 = false } = step
      if (isLost) return stopped(`${call.tool.name} did not go on: the result of its step ${name} was not kept`)
      const found =
        result === undefined ? undefined : revealed({ value: result, marker }, `the result of ${name}`, call, isFormat1)
      if (found && 'error' in found) return found
      finished.push({ ...step, result: found?.value })
    }
    return new Steps(call, finished)
  }

  readonly once: Once = (name, run, options) => {
    const scope = this.#scope()
    const isRead = scope.isRead || options?.effect === 'read'
    return this.#track(name, isRead, () => {
      if (this.#names.has(name)) {
        const advice = `Give each step a name of its own, such as \`${name} \${item.id}\` in a loop.`
        this.#halt(`${this.#call.tool.name} uses the step name "${name}" twice in one run. ${advice}`)
      }
      return this.#take({ name, run, isRead, isRecorded: true }, scope)
    })
  }

  /** An executor has no name, so it is known by what it sends, and named by its number. */
  readonly executor: ExecutorStep = (kind, describe, run) => {
    const scope = this.#scope()
    return this.#track(kind, scope.isRead ?? false, async () => {
      const fingerprint = digest([kind, describe()])
      const earlier = [...this.#finished.values()].filter((step) => step.fingerprint && step.within === scope.name)
      const same = earlier.find((step) => step.fingerprint === fingerprint)
      // A second try at the same request is the same step, and has the same key.
      const name = same?.name ?? scope.refused.get(fingerprint) ?? this.#nextName(kind, scope)
      scope.refused.delete(fingerprint)
      const number = name.slice(name.lastIndexOf('#'))
      // One that ran after a failure may have stood in for this very one.
      const rival = same ? undefined : earlier.find((step) => step.name.endsWith(number) || step.followsFailure)
      if (rival) this.#halt(`${this.#call.tool.name} did not go on: its step ${rival.name} differs from the last run's`)

      const isRecorded = !scope.isRead && this.#call.stepLog?.record.effect === 'write'
      const followsFailure = scope.refused.size > 0 || undefined
      const plan = { name, run, fingerprint, followsFailure, isRead: false, isRecorded, inheritsKey: number === '#1' }
      return this.#take(plan, scope).catch((error: unknown) => {
        if (error instanceof ToolError) scope.refused.set(fingerprint, name)
        throw error
      })
    })
  }

  /** Waits for the steps that `execute` has left open. Gives the failure that takes the place of its result, if any. */
  async end(hasFailed: boolean): Promise<Failure | undefined> {
    this.#phase = 'returned'
    while (this.#open.size > 0) await Promise.allSettled(this.#open)
    this.#phase = 'ended'
    const unseen = hasFailed ? undefined : this.#failures.find((failure) => failure.isUnseen())
    if (this.#stop || !unseen) return this.#stop
    const message = `${this.#call.tool.name} returned without waiting for its step ${unseen.name}, which failed`
    return { ...failed('crashed', message), needsPerson: true }
  }

  #scope(): Scope {
    const scope = scopes?.getStore()
    return scope?.owner === this ? scope : this.#root
  }

  #nextName(kind: string, scope: Scope): string {
    const name = `${scope.name === undefined ? '' : `${scope.name}/`}${kind} #${++scope.executors}`
    return this.#names.has(name) ? this.#nextName(kind, scope) : name
  }

  #halt(message: string): never {
    // Nobody has said that nothing happened outside the steps, so the call keeps its key.
    this.#stop ??= { ...stopped(message), keepsKey: true }
    throw new ToolError(message)
  }

  #track<Result>(name: string, isRead: boolean, step: () => Promise<unknown>): Promise<Result> {
    const done = (async () => {
      if (this.#phase === 'ended') throw new Error(`The step ${name} began after its call had ended, and was not run`)
      if (this.#stop) throw new ToolError(this.#stop.error.message)
      return step()
    })()
    const watched = new Watched<Result>((resolve, reject) => done.then(resolve as () => void, reject))
    const ended = Promise.prototype.then.call(watched, undefined, () => {
      const isLate = this.#phase !== 'running'
      if (!isRead) this.#failures.push({ name, isUnseen: () => isLate || !watched.isWatched })
    })
    const open = ended.finally(() => this.#open.delete(open))
    this.#open.add(open)
    return watched
  }

  async #take(plan: Plan, scope: Scope): Promise<unknown> {
    const { name, run, isRead, isRecorded, fingerprint, followsFailure } = plan
    this.#names.add(name)
    const earlier = this.#finished.get(name)
    if (earlier) {
      this.#finished.delete(name)
      scope.done.push(earlier)
      return structuredClone(earlier.result)
    }

    const log = isRecorded ? this.#call.stepLog : undefined
    const key = this.#keyOf(plan, scope)
    const about = { within: scope.name, fingerprint, followsFailure }
    const step = { ...about, key, takesNoKey: run.length === 0 || undefined }
    if (log && !isRead && !(await log.begin(name, step, this.#first)))
      throw new UnknownOutcomeError('The call was given up on while it ran')

    scopes ??= new (process.getBuiltinModule('node:async_hooks').AsyncLocalStorage)()
    const inner: Scope = {
      owner: this,
      name,
      key,
      isRead: isRead || scope.isRead,
      executors: 0,
      refused: new Map(),
      done: [],
    }
    let hasTakenKey = false
    const ctx = {
      get idempotencyKey(): string {
        hasTakenKey = true
        return key
      },
    }
    let result: unknown
    try {
      result = await scopes.run(inner, run, ctx)
    } catch (error) {
      if (!isRead && !(error instanceof ToolError)) throw error
      if (!isRead) await log?.drop(name)
      this.#names.delete(name)
      for (const done of inner.done) {
        this.#names.delete(done.name)
        this.#finished.set(done.name, done)
      }
      throw error
    }
    if (!log) return result

    // The first run gets the result as JSON too, so that it behaves as a later one will.
    const plain: Json | undefined = result === undefined ? undefined : toPlain(result)
    const { value, marker } =
      plain === undefined ? { value: plain, marker: undefined } : conceal(plain, this.#call.secrets ?? {})
    const isKeyUsed = !isRead && (this.hasReadKey || (hasTakenKey && key === callKeyOf(this.#call.id)))
    await log.end({ name, ...about, isRead: isRead || undefined, result: value, marker }, isKeyUsed)
    scope.done.push(...inner.done, { name, ...about, result: plain })
    return structuredClone(plain)
  }

  #keyOf({ name, isRead, inheritsKey }: Plan, scope: Scope): string {
    if (scope.key !== undefined && inheritsKey) return scope.key
    if (!isRead && !scope.isRead) this.#first ??= name
    return name === this.#first ? callKeyOf(this.#call.id) : stepKeyOf(this.#call.id, name)
  }
}
