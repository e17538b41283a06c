import { formatChange } from '../../../infra/compiler/lock/advice.ts'
import { reviewLock } from '../../../infra/compiler/lock/review.ts'
import { BuildError } from '../../../infra/compiler/problems.ts'
import type { Project } from '../../../infra/compiler/project.ts'

/** Says what would stop a deploy. It notes nothing: the names and keys that are tried on the way are never deployed. */
export async function warnOfChanges(project: Project): Promise<void> {
  try {
    for (const change of (await reviewLock(project)).changes) console.error(formatChange(change))
  } catch (error) {
    if (!(error instanceof BuildError)) throw error
    console.error(error.message)
  }
}
