// The sample project, with no setting, before a model that asks again under fresh ids while processes die.
import { afterEach, expect, test } from 'vitest'
import { modelDoorsOf } from '../support/doors.ts'
import { operatorOf } from '../support/operator.ts'
import { startStack, unique } from '../support/stack.ts'

const desk = await startStack('desk')
const doors = modelDoorsOf(desk)
const { approve, list } = operatorOf(desk)
afterEach(() => {
  desk.link.fault = undefined
})

/** Kills the tool when it has had its effect and is about to record that. Gives its writes to the store so far. */
function killAfterEffect(tool) {
  const from = desk.link.requests.length
  const effects = () =>
    desk.link.requests
      .slice(from)
      .filter(({ operation, input }) => operation === 'PutItem' && input.TableName === 'store')
  desk.link.fault = ({ input }) => {
    if (effects().length === 0 || input.TableName !== 'ledger') return undefined
    desk.link.fault = undefined
    desk.stack.kill(tool)
    return 'refuse'
  }
  return effects
}

const askThrough = (door, tool, input) =>
  doors[door](tool, input, { id: unique(), user: 'u1' }).then(({ told }) => told)

test.each(Object.keys(doors))('a handover note whose process dies is left once, through %s', async (door) => {
  const effects = killAfterEffect('leave_handover_note')
  const ask = () => askThrough(door, 'leave_handover_note', { team: 'network', note: door })
  expect([(await ask()).code, (await ask()).code, (await ask()).code]).toEqual([
    'outcome_unknown',
    'duplicate_call',
    'duplicate_call',
  ])
  expect(effects()).toHaveLength(1)
})

test('a refund that is asked for through every door is approved once, and paid once although its process dies', async () => {
  const input = { order_id: 'ORD-1002', amount_cents: 50_000 }
  for (const door of Object.keys(doors)) await askThrough(door, 'refund_order', input)
  const { calls } = await list('status=awaiting_approval')
  expect(calls).toHaveLength(1)

  const effects = killAfterEffect('refund_order')
  expect((await approve(calls[0])).status).toBe('outcome_unknown')
  for (const door of Object.keys(doors))
    expect((await askThrough(door, 'refund_order', input)).amount_cents).toBe(50_000)
  expect(effects()).toHaveLength(1)
})
