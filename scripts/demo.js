// Shows a lookup, a refund that waits for approval and a redelivery, on a copy of this project, and checks each.
import assert from 'node:assert/strict'
import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { cpSync, existsSync, mkdtempSync, realpathSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { fileURLToPath } from 'node:url'
import { createClient, createInvokeLoop } from 'pertool/client'
import { startAgentWorks } from './stand-in/agentworks.js'

const REPO = fileURLToPath(new URL('..', import.meta.url))
/** Only there to end a hang. */
const LIMIT_MS = 110_000

const LOOKUP = 'What is the status of INC-1024?'
const REFUND = 'Order ORD-1002 came broken. Please refund 500.00.'
/** @type {Record<string, object[]>} */
const PLANS = {
  [LOOKUP]: [{ tool_name: 'get_ticket_status', arguments: { ticket_id: 'INC-1024' } }],
  [REFUND]: [{ tool_name: 'refund_order', arguments: { order_id: 'ORD-1002', amount_cents: 50_000 } }],
}

const ended = new AbortController()
const { signal } = ended
setTimeout(() => ended.abort(new Error('It took too long')), LIMIT_MS).unref()
for (const name of ['SIGINT', 'SIGTERM']) process.once(name, () => ended.abort(new Error(`Stopped by ${name}`)))

const root = realpathSync(mkdtempSync(join(tmpdir(), 'pertool-demo-')))
const agentWorks = await startAgentWorks((message) => PLANS[message] ?? [])
/** @type {ReturnType<typeof startCommand>[]} */
const commands = []

try {
  await tellStory()
  console.log('\nEverything shown was checked.')
} catch (error) {
  console.error(`\nThe demo failed: ${error instanceof Error ? error.message : error}`)
  for (const { output } of commands) console.error(output.stderr)
  process.exitCode = 1
} finally {
  for (const { child, closed } of commands.reverse()) {
    child.kill()
    await closed
  }
  agentWorks.stop()
  rmSync(root, { recursive: true, force: true, maxRetries: 3 })
}

async function tellStory() {
  console.log('Starting pertool on a copy of this project, and a stand-in for AgentWorks...')
  for (const name of ['functions', 'db', 'pertool.config.ts']) {
    if (existsSync(join(REPO, name))) cpSync(join(REPO, name), join(root, name), { recursive: true })
  }
  const dev = startCommand('dev', '--port', '0', '--json')
  commands.push(dev)
  await until(() => dev.output.stdout.includes('\n'))
  const { url, keys } = JSON.parse(dev.output.stdout)
  const operator = createClient({ url, apiKey: keys.operator })
  const settings = {
    pertool: createClient({ url, apiKey: keys.agent }),
    url: agentWorks.invokeUrl,
    headers: { authorization: `Bearer ${agentWorks.token}` },
    /** @param {Record<string, any>} message */
    onMessage({ pending_interrupt: asked, content }) {
      if (asked) say('agent', `calls ${asked.tool_name} ${JSON.stringify(asked.arguments)}`)
      if (content) say('agent', content)
    },
  }

  console.log('\n1. A lookup (Invoke API, JSON)')
  say('user', LOOKUP)
  const lookup = await createInvokeLoop({ ...settings, stream: false }).send(LOOKUP, { user: 'u1', signal })
  assert.equal(lookup.status, 'done')
  assert.deepEqual(agentWorks.answers[0]?.data, { ticket_id: 'INC-1024', status: 'open' })

  console.log('\n2. A refund that waits for approval (Invoke API, streamed)')
  say('user', REFUND)
  const refund = await createInvokeLoop(settings).send(REFUND, {
    user: 'u1',
    signal,
    async onWaiting(call) {
      if (call.status !== 'awaiting_approval') return
      say('pertool', 'holds the call: it awaits approval, and the agent has no answer yet')
      assert.equal(agentWorks.answers.length, 1)
      say('operator', 'approves: "Broken on arrival"')
      await operator.approve(call, { user: 'dana', reason: 'Broken on arrival', signal })
    },
  })
  const answer = agentWorks.answers[1]
  assert.equal(refund.status, 'done')
  assert.equal(answer?.action, 'RESPOND')
  assert.equal(answer.data.amount_cents, 50_000)
  const before = await operator.find('refund_order', 'ORD-1002', { signal })
  assert.deepEqual(
    before?.decisions.map(({ action }) => action),
    ['approve'],
  )

  console.log('\n3. A redelivery that changes nothing (WebSocket, through pertool bridge)')
  const header = 'Authorization: Bearer {{env:AGENTWORKS_TOKEN}}'
  commands.push(startCommand('bridge', 'agentworks', '--url', agentWorks.socketUrl, '--header', header))
  await until(() => agentWorks.sockets.size > 0)
  say('platform', "sends the refund's interrupt again")
  agentWorks.redeliver(String(refund.session))
  await until(() => agentWorks.frames.length > 0)
  assert.deepEqual(agentWorks.faults, [])
  assert.deepEqual(agentWorks.answers[2], answer)
  say('pertool', `answers from its ledger, with the same refund: ${answer.data.refund_id}`)
  const after = await operator.find('refund_order', 'ORD-1002', { signal })
  assert.deepEqual(after, before)
  const states = after.history.map(({ state }) => state)
  assert.equal(states.filter((state) => state === 'running').length, 1)
  say('ledger', `is unchanged, and the tool ran once: ${states.join(' > ')}`)
}

/** @type {(who: string, what: string) => void} */
function say(who, what) {
  console.log(`   ${who.padEnd(9)} ${what}`)
}

/** @param {string[]} args */
function startCommand(...args) {
  const env = { ...process.env, AGENTWORKS_TOKEN: agentWorks.token }
  const child = spawn(process.execPath, [join(REPO, 'dist/cli/main.js'), ...args], { cwd: root, env })
  const output = { stdout: '', stderr: '' }
  for (const name of /** @type {const} */ (['stdout', 'stderr'])) {
    child[name].setEncoding('utf8').on('data', (text) => {
      output[name] += text
    })
  }
  const closed = once(child, 'close').then(() => ended.abort(new Error(`pertool ${args[0]} ended`)))
  return { child, output, closed }
}

/** @param {() => boolean} isSo */
async function until(isSo) {
  while (!isSo()) {
    signal.throwIfAborted()
    await sleep(20)
  }
}
