// The compiler as a program, for CDK constructs, which cannot await it: `process.js <root> <stage> <out>`.
import { bundleProject, writeBuild } from './bundle.ts'
import { BuildError } from './problems.ts'
import { loadProject } from './project.ts'

const [root = '', stage, out = ''] = process.argv.slice(2)
try {
  await writeBuild(await bundleProject(await loadProject(root, stage), { onProgress: console.error }), out)
} catch (error) {
  if (!(error instanceof BuildError)) throw error
  process.stdout.write(JSON.stringify(error.problems))
  process.exitCode = 1
}
