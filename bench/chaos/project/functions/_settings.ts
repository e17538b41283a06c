export interface Settings {
  readonly release: number
  readonly paymentsUrl: string
  readonly reconciles: boolean
}

/** The run writes this file anew for each release that it builds. */
export const SETTINGS: Settings = { release: 0, paymentsUrl: '', reconciles: false }
