// The steps that take a call on from its record, when the request that made it is long gone.

import { failed, invalid, type Outcome } from '../call/outcome.ts'
import { randomUUID } from '../crypto.ts'
import { isObject, type Json } from '../json/json.ts'
import { applyRuling } from '../ledger/decisions.ts'
import type { Entry } from '../ledger/ledger.ts'
import { start, type Verdict } from '../ledger/lifecycle.ts'
import { type Decider, outcomeOf } from '../ledger/record.ts'
import { Position } from '../schema/position.ts'
import { read } from '../schema/read.ts'
import type { Validator } from '../schema/validator.ts'
import { redactor } from '../secrets/redactor.ts'
import { holdsLease, OwnAttempt } from './attempt.ts'
import { toolContext } from './context.ts'
import { attemptBy, ledgerOf } from './idempotency.ts'
import { type Call, compose, type Handler, type Middleware } from './middleware.ts'
import { checkOutput } from './output.ts'
import { redact } from './redact.ts'
import { restoreInput } from './restore.ts'
import { timeout } from './timeout.ts'

const DEFAULT_SETTLE_SECONDS = 300
/** A duplicate waits for `reconcile`, so even a long tool's has to fit into one request. */
const MAX_RECONCILE_SECONDS = 20

const ANY_JSON: Validator = {
  position: new Position({ additionalProperties: true }),
  check: async (value) => ({ value }),
}

/** Takes a queued call's lease. Of a doubled event, only one can. */
export const takeLease =
  (entry: Entry): Middleware =>
  async (call, next) => {
    const { record } = entry
    if (record.state.name !== 'queued') return outcomeOf(record)
    const ledger = ledgerOf(call)
    const attempt = attemptBy(call, ledger.now())
    const taken = await ledger.update(entry, (current, now) => start(current, attempt, now))
    if (!holdsLease(taken, attempt.owner)) return outcomeOf(taken.record)

    return new OwnAttempt(ledger, taken, attempt.owner).run(call, async (owned) => {
      const { resumeData } = taken.record
      const restored = await restoreInput(taken.record, call.tool)
      const resumed = resumeData === undefined ? { value: undefined } : await resumeValidator(call).check(resumeData)
      if (restored && !resumed.issues) return next({ ...owned, ...restored, resumeData: resumed.value })
      return failed(
        'tool_error',
        `${call.tool.name} changed while this call waited, and no longer takes it. Call it anew.`,
      )
    })
  }

export const resume =
  (entry: Entry, version: number, body: string, decider: Decider): Handler =>
  async (call) => {
    const reading = await read(body, resumeValidator(call), `resume data for ${call.tool.name}`, call.logger)
    if ('error' in reading) return reading
    return applyRuling(
      ledgerOf(call),
      entry,
      { action: 'resume', version, data: redactor.json(reading.repaired) },
      decider,
    )
  }

/** An operator's word that the call succeeded. The output goes through the same checks as the tool's own would. */
export const resolve =
  (entry: Entry, version: number, output: Json, decider: Decider): Handler =>
  async (call) => {
    const verdict = await compose([redact, checkOutput], async () => ({ status: 'succeeded', output }))(call)
    if (verdict.status === 'succeeded')
      return applyRuling(ledgerOf(call), entry, { action: 'resolve', version, verdict }, decider)
    const message = 'error' in verdict ? verdict.error.message.replace(/^.*? its result | The action.*$/g, '') : ''
    return invalid('resolution', [{ path: 'output', message: `It ${message}` }])
  }

/** Asks the tool what became of an unknown call. If it can't say, or fails, the call stays as it is. */
export const reconcile =
  (entry: Entry): Handler =>
  async (call) => {
    const { record } = entry
    const { code, settleSeconds = DEFAULT_SETTLE_SECONDS, timeoutSeconds } = call.tool
    const restored = record.state.name === 'unknown' && (await restoreInput(record, call.tool))
    if (!restored) return outcomeOf(record)

    // Taken before asking: "not yet" is worth nothing, however long the answer is on its way.
    const ledger = ledgerOf(call)
    const hasSettled = ledger.now() >= (record.attempt?.leaseEndsAt ?? 0) + settleSeconds * 1000
    let isNotExecuted = false
    const ask: Handler = async (asking): Promise<Outcome> => {
      try {
        const found = await code.reconcile?.(restored.input, toolContext(asking))
        if (isObject(found) && found.outcome === 'succeeded')
          return { status: 'succeeded', output: found.output as Json }
        isNotExecuted = isObject(found) && found.outcome === 'not_executed'
      } catch (error) {
        call.logger.error('reconcile threw', error)
      }
      return { status: 'running' }
    }
    const tool = { ...call.tool, timeoutSeconds: Math.min(timeoutSeconds, MAX_RECONCILE_SECONDS) }
    const answer = await compose([redact, timeout, checkOutput], ask)({ ...call, tool })
    if ('error' in answer) call.logger.error(`reconcile failed: ${answer.error.message}`)

    const verdict: Verdict | undefined =
      answer.status === 'succeeded' ? answer : isNotExecuted && hasSettled ? { status: 'not_executed' } : undefined
    if (!verdict) return outcomeOf(record)
    const ruling = { action: 'resolve', version: record.version, verdict } as const
    const ruled = await applyRuling(ledger, entry, ruling, { id: randomUUID(), caller: '(reconcile)' })
    return ruled.status === 'rejected' ? outcomeOf(((await ledger.read(record.id)) ?? entry).record) : ruled
  }

const resumeValidator = ({ tool }: Call): Validator => tool.validators.resumeSchema ?? ANY_JSON
