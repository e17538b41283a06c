import { randomUUID } from 'node:crypto'
import { isDeepStrictEqual } from 'node:util'
import { isLong } from '../../../shared/manifest.ts'
import type { Check } from '../checks.ts'
import { type Finding, failed, STACK_FAULT } from '../finding.ts'
import type { Probe, Trial } from '../trial.ts'

const STABLE_KEY =
  'Make the business key from the arguments and the user alone: no clock, random value, or state that the call changes.'

/** A write gets as far as `execute` once: delivered twice at once, again later, after a crash, and under a new id. */
export const repeats: Check = {
  appliesTo: ({ tool }) => tool.effect !== 'read',

  async rehearse(trial) {
    if (trial.obstacle) return [trial.obstacle]
    const { tool } = trial.subject
    const id = randomUUID()
    const before = trial.starts
    const deliver = (): Promise<Probe> => trial.send({ act: 'refuse' }, { id })
    await Promise.all([deliver(), deliver()])
    await deliver()
    const starts = trial.starts - before
    if (starts !== 1) return [fault(trial, `One request, delivered three times, ran ${starts} times.`)]
    // An idempotent tool is meant to run again after a crash.
    if (tool.effect !== 'write') return []

    // The death of a long call is noticed only at the end of its lease.
    const crashed = await trial.send({ act: isLong(tool) ? 'throw' : 'die' })
    const findings = await again(trial, crashed, 'a call that crashed')
    await trial.door.release(crashed)
    return findings
  },

  async review(trial, runs) {
    const findings: Finding[] = []
    for (const run of runs.filter(({ isExecuted, code }) => isExecuted && code === 'succeeded'))
      findings.push(...(await again(trial, run, run.label)))
    return findings
  },
}

/** A repeat that gets through meets the stand-in, so even a broken key executes nothing twice. */
async function again(trial: Trial, first: Probe, what: string): Promise<Finding[]> {
  const same = await trial.send({ act: 'refuse' }, first.interrupt)
  if (same.starts > 0) return [fault(trial, `Delivered again, ${what} ran again.`)]
  if (same.code !== first.code || (first.code === 'succeeded' && !isDeepStrictEqual(same.value, first.value)))
    return [fault(trial, `Delivered again, ${what} got another answer (${same.code}).`)]

  if (trial.subject.tool.businessKey === undefined) return []
  const renewed = await trial.send({ act: 'refuse' }, { ...first.interrupt, id: randomUUID() })
  return renewed.starts > 0 ? [fault(trial, `Under a new interrupt id, ${what} ran again.`)] : []
}

const fault = ({ subject }: Trial, message: string): Finding =>
  failed(message, subject.tool.businessKey === undefined ? STACK_FAULT : STABLE_KEY)
