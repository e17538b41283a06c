import { relative } from 'node:path'
import { synthesize } from '../../infra/cdk/app.ts'

export async function synth(options: { stage?: string }): Promise<void> {
  const { stack, folder } = await synthesize(process.cwd(), options.stage)
  // Under `cdk synth`, standard output is the template's.
  if (!process.env.CDK_OUTDIR) console.log(`Wrote the stack ${stack} to ${relative('.', folder)}`)
}
