import { expect, test } from 'vitest'
import { run } from '../support/cli.ts'
import { startServer } from '../support/http.ts'
import { REPO, toolSource } from '../support/project.ts'
import { startStack } from '../support/stack.ts'

const app = await startStack(null, {
  'functions/text.ts': toolSource(
    'test_simple_text',
    "description: 'Text', execute: () => 'This is a simple text response for testing.'",
  ),
  'functions/error.ts': toolSource(
    'test_error_handling',
    "description: 'Fails', execute() { throw new ToolError('On purpose') }",
  ),
})

// The suite cannot send a key, so this adds one.
const door = await startServer(async ({ method, headers: { host, connection, ...headers }, bytes }, response) => {
  const reply = await fetch(`${app.stack.url}/mcp`, {
    method,
    headers: { ...headers, authorization: `Bearer ${app.stack.keys.agent}` },
    body: bytes.length > 0 ? bytes : undefined,
  })
  response
    .writeHead(reply.status, { 'content-type': reply.headers.get('content-type') ?? 'text/plain' })
    .end(await reply.text())
})

// Its other tool scenarios ask for images, audio, resources, logging, progress, sampling and elicitation: a tool here has none.
const BOTH = ['tools-list', 'tools-call-simple-text', 'tools-call-error', 'dns-rebinding-protection']

test.each([
  ...[...BOTH, 'server-initialize', 'ping'].map((name) => [name, '2025-11-25']),
  ...BOTH.map((name) => [name, '2026-07-28']),
])("the official conformance suite's %s passes in %s", async (scenario, revision) => {
  const args = ['server', '--url', `${door.url}/mcp`, '--scenario', scenario, '--spec-version', revision]
  const { code, stdout } = await run(`${REPO}/node_modules/.bin/conformance`, args, { cwd: app.root })
  expect([code, stdout]).toEqual([0, expect.stringMatching(/Passed: [1-9]\d*\/\d+, 0 failed/)])
})
