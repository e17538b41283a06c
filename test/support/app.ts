import { readdirSync } from 'node:fs'
import { createRequire } from 'node:module'
import { pathToFileURL } from 'node:url'
import { run } from './cli.ts'
import { REPO } from './project.ts'

const from = (name) => JSON.stringify(pathToFileURL(createRequire(`${REPO}/`).resolve(name)).href)

/** Synthesizes a CDK app of a user's own, under cdk-nag and the CDK's validator. `body` has `stack` and `Pertool` at hand. */
export async function synthApp(project, body, env) {
  project.write(
    'app.mjs',
    `import cdk from ${from('aws-cdk-lib')}
     import nag from ${from('cdk-nag')}
     import { Pertool } from ${from('pertool/cdk')}
     const app = new cdk.App({ outdir: 'out', context: { '@aws-cdk/core:validateAgainstDefaultRules': true } })
     cdk.Validations.of(app).addPlugins(new nag.AwsSolutionsChecks(app))
     const stack = new cdk.Stack(app, 'mine', { env: ${JSON.stringify(env)} })
     ${body}
     app.synth()`,
  )
  const result = await run(process.execPath, ['app.mjs'], { cwd: project.root })
  return { ...result, templates: () => templatesIn(project, 'out') }
}

export const templatesIn = (project, folder) =>
  readdirSync(`${project.root}/${folder}`)
    .filter((name) => name.endsWith('.template.json'))
    .map((name) => ({ file: `${project.root}/${folder}/${name}`, text: project.read(`${folder}/${name}`) }))
    .map((template) => ({ ...template, ...JSON.parse(template.text) }))

export const cfnLint = (templates, region) =>
  run('python', [
    '-c',
    'from cfnlint.runner import main; main()',
    '--region',
    region,
    '--non-zero-exit-code',
    'warning',
    '--ignore-checks',
    'W3005',
    '-t',
    ...templates.map(({ file }) => file),
  ])
