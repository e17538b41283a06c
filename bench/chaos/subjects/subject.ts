import type { Delivery } from '../plan.ts'
import type { Refund } from '../project/functions/_payments.ts'

export type Answer =
  { readonly status: 'succeeded'; readonly refund: Refund } | { readonly status: 'unknown' | 'retryable' | 'refused' }

export interface Surroundings {
  /** Empty, and removed afterwards. */
  readonly folder: string
  readonly paymentsUrl: string
  /** Gives the URL at which functions are to reach these tables. */
  link(tablesUrl: string): Promise<string>
}

export interface Deployment {
  send(delivery: Delivery): Promise<Answer>
  stop(): Promise<void>
}

/** One way to keep a refund from running twice. */
export interface Subject {
  readonly name: string
  /** Its figures are for comparison, and never fail the run. */
  readonly isPeer?: true
  deploy(surroundings: Surroundings): Promise<Deployment>
}
