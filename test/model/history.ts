import { setImmediate as settle } from 'node:timers/promises'
import fc from 'fast-check'
import { outcomeOf } from '../../shared/ledger/record.ts'
import { listCalls } from '../../shared/router/calls.ts'
import { decideCall } from '../../shared/router/decide.ts'
import { dispatch } from '../../shared/router/dispatch.ts'
import { Position } from '../../shared/schema/position.ts'
import { sweep } from '../../shared/sweeper/sweep.ts'
import { ToolError } from '../../shared/tool/tool-error.ts'
import { World } from './world.ts'

const KINDS = {
  keyed: {},
  business: { businessKey: '{order}' },
  approved: { businessKey: '{order}', requireApproval: true, approvalSeconds: 60 },
  reconciled: { businessKey: '{order}', reconciles: true },
  asking: { businessKey: '{order}', suspends: true, reconciles: true },
  long: { businessKey: '{order}', timeoutSeconds: 40 },
  stepped: { effect: 'idempotent' },
}

const FAULTS = [
  'dies before',
  'dies after',
  'dies with it in flight',
  'is refused',
  'is never answered',
  'is resent',
  'is answered late',
]
const weighted = (...choices) => fc.oneof(...choices.map(([weight, arbitrary]) => ({ weight, arbitrary })))
const command = (type, fields) => fc.record({ type: fc.constant(type), ...fields })
const skewMs = fc.constantFrom(0, 0, 30_000, -30_000)
const mishap = fc.constantFrom(undefined, undefined, undefined, 'doubled', 'lost', 'throttled')

export const histories = fc.record({
  kind: fc.constantFrom(...Object.keys(KINDS)),
  /** What the business system says to each try. */
  replies: fc.array(fc.constantFrom('pays', 'refuses', 'is busy'), { maxLength: 3 }),
  commands: fc.array(
    weighted(
      [
        4,
        command('deliver', {
          key: fc.constantFrom('a', 'a', 'b', 'c'),
          cents: fc.constantFrom(1, 1, 1, 2),
          skewMs,
          mishap,
        }),
      ],
      [12, command('step', { index: fc.nat(3), fate: fc.constant('goes through') })],
      [4, command('step', { index: fc.nat(3), fate: fc.constantFrom(...FAULTS) })],
      [4, command('decide', { choice: fc.nat(5), age: fc.constantFrom(0, 0, 0, 1, 2), skewMs, mishap })],
      [1, command('sweep', { skewMs, mishap })],
      [1, command('pass', { ms: fc.constantFrom(5000, 20_000, 70_000, 400_000) })],
    ),
    { minLength: 10, maxLength: 70, size: 'max' },
  ),
})

const DECISIONS = {
  failed: ['cancel'],
  awaiting_approval: ['approve', 'approve', 'approve', 'approve', 'reject', 'cancel'],
  suspended: ['resume', 'resume', 'resume', 'resume', 'resume', 'cancel'],
  outcome_unknown: Array(6).fill('resolve'),
  running: Array(6).fill('cancel'),
}

/** Plays one history. Gives the promises that it broke, and what came to pass in it. */
export async function play({ kind, replies, commands }, options) {
  const broken = []
  const spec = { name: kind, effect: 'write', scopes: [], secrets: [], timeoutSeconds: 10, ...KINDS[kind] }
  const payments = []
  const approvals = []
  const seen = []
  const answers = new Map()
  const tries = [...replies]

  const position = new Position({ type: 'object', additionalProperties: true })
  // As a random default would be. One kind has none, so that it can run again without being queued.
  let references = 0
  const inputSchema = {
    position,
    check: async (value) => ({ value: { ...value, reference: kind === 'keyed' ? 0 : references++ } }),
  }
  const paidFor = (callId) => payments.find((payment) => payment.callId === callId)

  function codeIn(process) {
    const pay = (input, { callId }) =>
      world.step(
        process,
        () => {
          const reply = tries.shift() ?? 'pays'
          if (reply !== 'pays') throw new ToolError(reply, { retryable: reply === 'is busy' })
          const isApproved = approvals.some(
            (approval) => approval.callId === callId && approval.reference === input.reference,
          )
          if (spec.requireApproval && !isApproved) broken.push('something ran unapproved')
          return payments.push({ callId, of: spec.businessKey ? input.order : callId })
        },
        { isEffect: true },
      )
    return {
      async execute(input, ctx) {
        if (kind === 'stepped') return ctx.once('pay', () => pay(input, ctx))
        if (kind !== 'asking') return pay(input, ctx)
        const answered = ctx.resumeData?.answer ?? 0
        if (answered === 2) return ctx.once('pay', () => pay(input, ctx))
        await ctx.once(`question ${answered + 1}`, () => {})
        return ctx.suspend(answered + 1)
      },
      reconcile: (_, { callId }) =>
        world.step(process, () =>
          paidFor(callId) ? { outcome: 'succeeded', output: 'reconciled' } : { outcome: 'not_executed' },
        ),
    }
  }
  const world = new World(
    { [kind]: { in: (process) => ({ ...spec, validators: { inputSchema }, code: codeIn(process) }) } },
    options,
  )

  function hear(outcome) {
    const { callId, version, status, error, output } = outcome
    if (status === 'rejected' || !version) return
    seen.push(outcome)
    // A call that was retryable when its key was taken is closed by that, without a write to the row that is watched.
    if (status !== 'succeeded' && (status !== 'failed' || error.retryable)) return
    const answer = JSON.stringify([status, error?.code, error?.message, output])
    if ((answers.get(callId) ?? answer) !== answer) broken.push('a settled answer changed')
    answers.set(callId, answer)
  }

  function backend({ skewMs = 0, mishap } = {}) {
    world.skewMs = skewMs
    return world.backendFor(world.spawn(29), mishap)
  }

  /** An operator decides on an envelope that may be out of date, and resolves only what they have really checked. */
  function decide(step) {
    const { callId, version, status, suspended } = seen.at(-1 - step.age) ?? {}
    const action = DECISIONS[status]?.[step.choice]
    const isBusy =
      world.processes.some(({ tool, isAlive }) => tool && isAlive) || world.pending.some(({ isEffect }) => isEffect)
    if (!action || (action === 'resolve' && isBusy && !paidFor(callId))) return

    const { input } = world.written.findLast(({ id }) => id === callId)
    if (action === 'approve') approvals.push({ callId, reference: input.reference })
    const verdict = paidFor(callId) ? { outcome: 'succeeded', output: 'by hand' } : { outcome: 'not_executed' }
    const body = JSON.stringify({ resume: { answer: suspended }, resolve: verdict }[action] ?? {})
    const sender = { caller: { name: 'operator', scopes: [] }, isOperator: true }
    decideCall(backend(step), () => spec, { action, callId, version: String(version), body, sender, waitMs: 0 }).then(
      hear,
      () => {},
    )
  }

  const startSweep = (step) =>
    sweep({ ...backend(step), toolNamed: () => spec, announce: async () => {} }).catch(() => {})
  async function drain() {
    for (await settle(); world.pending.length > 0; await settle()) world.act(0, 'goes through')
  }

  for (const step of commands) {
    if (step.type === 'step') world.act(step.index, step.fate)
    else if (step.type === 'pass') world.pass(step.ms)
    else if (step.type === 'sweep') startSweep(step)
    else if (step.type === 'decide') decide(step)
    else {
      const call = { tool: kind, caller: { name: 'agent', scopes: [] }, requestKey: step.key }
      dispatch(backend(step), spec, { ...call, arguments: JSON.stringify({ order: 'o1', cents: step.cents }) }, 0).then(
        hear,
      )
    }
    await settle()
  }

  // The faults end, and the sweeper has two rounds.
  await drain()
  for (const _ of [1, 2]) {
    world.pass(400_000)
    startSweep()
    await drain()
  }
  const listing = listCalls(backend())
  await drain()
  const listed = (await listing).calls.map(({ call_id }) => call_id)

  for (const record of world.written) hear(outcomeOf(record))
  for (const { json, sk } of world.items.values()) {
    const { id, state } = JSON.parse(json.S)
    if (sk.S === 'call' && !['succeeded', 'failed', 'released'].includes(state.name) && !listed.includes(id)) {
      broken.push('a call is neither settled nor listed for a person')
    }
  }
  if (new Set(payments.map(({ of }) => of)).size < payments.length) broken.push('an effect happened twice')
  for (const [callId, answer] of answers) {
    const saysPaid = /^\["succeeded|had finished.*\bpay\b/.test(answer)
    if (saysPaid !== Boolean(paidFor(callId))) broken.push('a settled answer is untrue')
  }
  for (const [index, { id, state, resumeData }] of world.written.entries()) {
    const before = world.written.slice(0, index).findLast((record) => record.id === id)?.state
    if (state.name === 'queued' && before?.name === 'suspended' && before.payload !== resumeData.answer) {
      broken.push('a resume answered another question')
    }
  }

  const transitions = world.written.flatMap(({ history }) =>
    history.slice(1).map(({ state }, index) => `${history[index].state} → ${state}`),
  )
  return { broken, transitions }
}
