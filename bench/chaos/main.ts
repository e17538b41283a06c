import { mkdtempSync } from 'node:fs'
import { availableParallelism } from 'node:os'
import { join } from 'node:path'
import { Command, Option } from 'commander'
import { createScratch, wholeNumber } from '../harness.ts'
import { planLoad } from './plan.ts'
import { formatTable } from './report.ts'
import { pertool } from './subjects/pertool.ts'
import { powertools } from './subjects/powertools.ts'
import { brokenPromises } from './tally.ts'
import { type Row, runTrial } from './trial.ts'

const SUBJECTS = {
  pertool: pertool('pertool', { reconciles: false }),
  reconcile: pertool('pertool with `reconcile`', { reconciles: true }),
  powertools,
}

const { deliveries, seed, handlers, limitSeconds, json } = new Command('npm run chaos --')
  .description('Sends writes through retries, kills, deploys and a faulty ledger link, and checks effects and answers.')
  .option('--deliveries <count>', 'how many to send, not counting retries', wholeNumber(1, 1_000_000), 10_000)
  .option('--seed <number>', 'chooses the load and the faults', wholeNumber(0, 2 ** 32), 1)
  .addOption(
    new Option('--handlers <names...>', 'which rows to measure')
      .choices(Object.keys(SUBJECTS))
      .default(['pertool', 'powertools']),
  )
  .option('--limit-seconds <seconds>', 'when to give up on the whole run', wholeNumber(1, 86_400), 1800)
  .option('--json', 'print JSON in place of the table')
  .exitOverride(({ exitCode }) => process.exit(exitCode && 2))
  .parse()
  .opts<{ deliveries: number; seed: number; handlers: (keyof typeof SUBJECTS)[]; limitSeconds: number; json?: true }>()

const scratch = createScratch()
setTimeout(() => {
  console.error(`Gave up after ${limitSeconds} s. Lower --deliveries, or raise --limit-seconds.`)
  process.exit(2)
}, limitSeconds * 1000).unref()

const load = planLoad(seed, deliveries)
const rows: Row[] = []
for (const subject of handlers.map((name) => SUBJECTS[name])) {
  console.error(`${subject.name}: ${deliveries} deliveries for ${load.intents.length} intents`)
  const row = await runTrial(subject, load, seed, mkdtempSync(join(scratch, 'trial-')))
  rows.push(row)
  for (const broken of subject.isPeer ? [] : brokenPromises(row)) {
    console.error(`FAILED: ${subject.name} has ${broken}`)
    process.exitCode = 1
  }
  if (!subject.isPeer) for (const story of row.stories) console.error(`\n${story.join('\n')}`)
}

const run = { deliveries, intents: load.intents.length, seed, node: process.version, cores: availableParallelism() }
console.log(
  json
    ? JSON.stringify({ ...run, rows }, null, 2)
    : `${formatTable(rows)}\n\n${deliveries} deliveries, ${run.intents} intents, seed ${seed}, Node ${run.node}, ${run.cores} cores`,
)
