// A world in which a test decides the fate of every request to DynamoDB and of every side effect. The router, the
// pipeline, the ledger and the sweeper in it are the real ones.
import { toolHandler } from '../../shared/handlers/tool.ts'
import { DynamoRows } from '../../shared/ledger/dynamodb.ts'
import { Ledger } from '../../shared/ledger/ledger.ts'
import { Replays } from '../../shared/ledger/replays.ts'
import { lambdaTimeoutSeconds } from '../../shared/limits.ts'

const NEVER = new Promise(() => {})
/** How long a request can be on its way after its sender has died. Less than `settleSeconds`, as the docs require. */
const MAX_DELAY_MS = 100_000

export class World {
  now = 1_800_000_000_000
  items = new Map()
  /** What is waiting to happen, each `{ process, apply, resolve, reject }`. */
  pending = []
  processes = []
  /** The skew of the next process's clock. */
  skewMs = 0
  /** The record of every write that has been applied. */
  written = []
  /** Every other process of a tool has this cache, as if it were one warm process. */
  replays = new Replays()

  constructor(tools, { ignoresConditions = false } = {}) {
    this.tools = tools
    this.ignoresConditions = ignoresConditions
  }

  spawn(timeoutSeconds) {
    const process = { skewMs: this.skewMs, deadline: this.now + timeoutSeconds * 1000, isAlive: true }
    process.death = new Promise((resolve) => {
      process.kill = () => {
        process.isAlive = false
        resolve({ result: 'died' })
      }
    })
    this.processes.push(process)
    return process
  }

  /** Parks something that a process does to the outside until the test lets it happen. */
  step(process, apply, details) {
    if (!process.isAlive) return NEVER
    return new Promise((resolve, reject) =>
      this.pending.push({ process, apply, resolve, reject, at: this.now, ...details }),
    )
  }

  act(index, fate) {
    const step = this.pending[index % this.pending.length]
    if (!step) return
    const { process } = step
    // What it has sent is still on its way, and may arrive much later.
    if (fate === 'dies with it in flight') return process.kill()
    this.pending.splice(this.pending.indexOf(step), 1)
    const answer = (settle, value) => process.isAlive && settle(value)
    if (fate === 'dies before') return process.kill()
    if (fate === 'is refused') return answer(step.reject, new Error('The connection was refused'))

    const outcome = attempt(step.apply)
    if (fate === 'dies after') process.kill()
    else if (fate === 'is never answered') answer(step.reject, new Error('The connection broke'))
    else if (fate === 'is resent' && !step.isEffect) this.pending.push(step)
    else if (fate === 'is answered late') this.pending.push({ ...step, isEffect: false, apply: outcome.replay })
    else answer(outcome.failed ? step.reject : step.resolve, outcome.value)
  }

  pass(ms) {
    const later = this.now + ms
    for (const process of this.processes) if (process.isAlive && later >= process.deadline) process.kill()
    for (const step of this.pending.filter(({ at }) => later - at > MAX_DELAY_MS)) {
      this.act(this.pending.indexOf(step), 'goes through')
    }
    this.now = later
  }

  ledgerFor(process) {
    const client = { send: ({ input }) => this.step(process, () => this.#dynamodb(input)) }
    const isWarm = process.tool && this.processes.indexOf(process) % 2 === 0
    return new Ledger(
      new DynamoRows('ledger', client),
      () => this.now + process.skewMs,
      isWarm ? this.replays : undefined,
    )
  }

  /** What a router or a sweeper reaches. `invocations` says how Lambda mistreats its first one. */
  backendFor(process, mishap) {
    let first = mishap
    const invoke = async (spec, event) => {
      if (!process.isAlive) return NEVER
      const fate = first
      first = undefined
      if (fate === 'throttled') return { result: 'throttled' }
      if (fate === 'doubled' || fate === 'lost') this.invoke(spec, event)
      const invocation = fate === 'lost' ? { result: 'lost' } : await this.invoke(spec, event)
      return process.isAlive ? invocation : NEVER
    }
    return {
      ledger: this.ledgerFor(process),
      errands: { list: () => [] },
      timeLeft: () => 60_000,
      invoke,
      enqueue: async (spec, event) => void invoke(spec, event),
      nudge: async () => {},
    }
  }

  invoke({ name, timeoutSeconds }, event) {
    const process = Object.assign(this.spawn(lambdaTimeoutSeconds(timeoutSeconds)), { tool: name })
    const handler = toolHandler(this.tools[name].in(process), { openLedger: () => this.ledgerFor(process) })
    const answered = handler(JSON.parse(JSON.stringify(event)), {
      getRemainingTimeInMillis: () => process.deadline - this.now,
    }).then(
      (outcome) => ({ result: 'answered', outcome }),
      () => ({ result: 'died' }),
    )
    return Promise.race([answered, process.death]).finally(() => {
      process.isAlive = false
    })
  }

  #dynamodb({ Key, Item, ExpressionAttributeValues: values, IndexName }) {
    if (Key) return { Item: this.items.get(`${Key.pk.S} ${Key.sk.S}`) }
    if (IndexName) {
      const isListed = ({ open, due }) => open?.S === values[':list'].S && !(Number(due.N) > Number(values[':due']?.N))
      return { Items: [...this.items.values()].filter(isListed) }
    }
    const key = `${Item.pk.S} ${Item.sk.S}`
    const old = this.items.get(key)
    if (old?.stamp.S !== values?.[':stamp'].S && !(this.ignoresConditions && values)) {
      throw Object.assign(new Error('The conditional request failed'), {
        name: 'ConditionalCheckFailedException',
        Item: old,
      })
    }
    this.items.set(key, Item)
    if (Item.sk.S === 'call') this.written.push(JSON.parse(Item.json.S))
    return {}
  }
}

function attempt(apply) {
  try {
    const value = apply()
    return { value, replay: () => value }
  } catch (error) {
    const replay = () => {
      throw error
    }
    return { value: error, failed: true, replay }
  }
}
