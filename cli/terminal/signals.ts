import { once } from 'node:events'

/** For a command that runs until it is told to stop, and then has to tidy up. */
export const untilStopped = (): Promise<unknown> =>
  Promise.race(['SIGINT', 'SIGTERM', 'SIGHUP'].map((signal) => once(process, signal)))
