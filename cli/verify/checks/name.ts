import { randomUUID } from 'node:crypto'
import type { Check } from '../checks.ts'
import { failed, STACK_FAULT } from '../finding.ts'
import { isRefused, told } from '../trial.ts'

/** A name that is nearly the tool's gets ERROR, and does not run the tool. */
export const unknownName: Check = {
  async rehearse(trial) {
    const tool = `${trial.subject.tool.name}_${randomUUID().slice(0, 4)}`
    const probe = await trial.send({ act: 'refuse' }, { tool })
    return isRefused(probe, 'unknown_tool') ? [] : [failed(`The unknown name ${tool} got ${told(probe)}.`, STACK_FAULT)]
  },
}
