import { expect, test } from 'vitest'
import { awsEnvironment, run, startDev } from '../support/cli.ts'
import { startServer } from '../support/http.ts'
import { createProject, REPO, toolSource } from '../support/project.ts'

test("the bundles answer an interrupt on Lambda's version of Node", async () => {
  const dev = await startDev(
    createProject('desk', { 'functions/node.ts': toolSource('node', 'execute: () => process.version') }),
  )
  expect((await dev.call('node', {})).output, 'The system tests need Node 24 first on the PATH').toMatch(/^v24\./)

  const first = await dev.interrupt('create_ticket', { title: 'On Node 24' })
  expect(first.action).toBe('RESPOND')
  expect((await dev.interrupt('create_ticket', { title: 'On Node 24' })).text).toBe(first.text)
})

test('cdk synth needs no AWS account', async () => {
  const aws = await startServer((_, response) => response.writeHead(403).end())
  const { root } = createProject(null)
  const { code, stdout } = await run('npx', ['cdk', 'synth', '--no-notices', '--output', `${root}/cdk.out`], {
    cwd: REPO,
    env: awsEnvironment(aws.url),
  })
  expect([code, stdout]).toEqual([0, expect.stringContaining('FunctionName: desk-dev_get_ticket_status')])
})
