import { advice } from './checks/advice.ts'
import { invalidArguments } from './checks/arguments.ts'
import { endings } from './checks/endings.ts'
import { examples } from './checks/examples.ts'
import { failures } from './checks/failures.ts'
import { unknownName } from './checks/name.ts'
import { repeats } from './checks/repeats.ts'
import { rights } from './checks/rights.ts'
import { secrets } from './checks/secrets.ts'
import type { Finding } from './finding.ts'
import type { Leaks } from './leaks.ts'
import type { Run } from './runs.ts'
import type { Subject } from './subject.ts'
import type { Trial } from './trial.ts'

export interface Check {
  /** Default: to every tool. */
  appliesTo?(subject: Subject): boolean
  /** Before the examples have run. It must leave their business keys free, and the store as it was. */
  rehearse?(trial: Trial): Promise<Finding[]>
  /** After them. */
  review?(trial: Trial, runs: readonly Run[], leaks: Leaks): Promise<Finding[]>
}

/** In the order that they run. `secrets` comes after all that make calls, since it reads what those left. */
export const CHECKS = {
  examples,
  arguments: invalidArguments,
  name: unknownName,
  rights,
  repeats,
  failures,
  endings,
  secrets,
  advice,
} satisfies Record<string, Check>

export type CheckName = keyof typeof CHECKS
