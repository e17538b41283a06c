import { formatChange } from './advice.ts'
import { LOCK_FILE } from './file.ts'
import type { Review } from './review.ts'

/** Adds to the lock file in passing. It speaks on standard error, because standard output may be data or a template. */
export function updateLock({ changes, save }: Review): void {
  for (const change of changes) console.error(formatChange(change))
  if (save()) console.error(`Wrote ${LOCK_FILE}. Commit it.`)
}
