// The first release, built from this repository's history.
import { execFileSync, spawnSync } from 'node:child_process'
import { symlinkSync } from 'node:fs'
import { join } from 'node:path'
import { pathToFileURL } from 'node:url'
import { createProject, REPO } from './project.ts'

const COMMIT = 'fd90621'

/** Gives that release's own `LocalStack`, which builds projects with that release's compiler. */
export async function buildRelease() {
  if (spawnSync('git', ['cat-file', '-e', `${COMMIT}^{commit}`], { cwd: REPO }).status !== 0) {
    throw new Error(
      `This test builds the release ${COMMIT}, which is not in the git history here. Use a full clone, or run: git fetch --unshallow`,
    )
  }
  const cwd = join(createProject().root, 'release')
  const archive = execFileSync('git', ['archive', '--prefix=release/', COMMIT], { cwd: REPO, maxBuffer: 2 ** 28 })
  execFileSync('tar', ['-x', '-C', join(cwd, '..')], { input: archive })
  symlinkSync(join(REPO, 'node_modules'), join(cwd, 'node_modules'))
  execFileSync('npm', ['run', 'build'], { cwd })
  return (await import(pathToFileURL(join(cwd, 'dist/cli/local/stack.js')).href)).LocalStack
}
