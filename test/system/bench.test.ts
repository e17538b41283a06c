// That the benchmarks run and check their answers. What they measure is no test's business.
import { expect, test } from 'vitest'
import { run } from '../support/cli.ts'
import { REPO } from '../support/project.ts'

async function bench(...args) {
  const { code, stdout, stderr } = await run(process.execPath, ['bench/run.js', ...args, '--json'], { cwd: REPO })
  expect(code, stderr).toBe(0)
  return JSON.parse(stdout)
}

test("the speed benchmark gives its four ratios, and counts DynamoDB's requests", async () => {
  const { ratios, samples } = await bench('speed', '--rounds', '1')
  expect(Object.keys(ratios)).toEqual(['writeCold', 'writeWarm', 'replayWarm', 'readCold'])
  expect(Math.min(...Object.values(ratios))).toBeGreaterThan(0)
  const requests = ['write.warm', 'write.replay', 'write.replayElsewhere', 'read.warm', 'peerWrite.warm']
  expect(requests.map((name) => samples[`${name}.requests`].median)).toEqual([2, 0, 2, 0, 2])
})

test("the profile tells the SDK's time from pertool's", async () => {
  const { stdout } = await run(process.execPath, ['bench/run.js', 'speed', '--profile', '--rounds', '1'], { cwd: REPO })
  for (const part of ['The AWS SDK', 'pertool and the tool'])
    expect(stdout).toMatch(new RegExp(`${part} .* [1-9]\\d*% `))
})

test('under load, every answer is right', async () => {
  const { requests, errors } = await bench('load', '--seconds', '5')
  expect([requests > 0, errors]).toEqual([true, 0])
})
