import assert from 'node:assert/strict'
import { after, test } from 'node:test'
import { startTools } from 'pertool/testing'

const tools = await startTools()
after(() => tools.stop())

const note = { text: 'Call the supplier' }

test('a note is saved', async () => {
  const call = await tools.call('create_note', note)

  assert.equal(call.status, 'succeeded', call.error?.message)
  assert.ok(call.output.note_id)
})

test('a request that is delivered twice saves one note', async () => {
  const [first, second] = await tools.duplicate('create_note', note)

  assert.equal(second.replayed, true)
  assert.equal(second.output.note_id, first.output.note_id)
})

test('a note whose process dies is never saved again', async () => {
  await tools.call('create_note', note, { key: 'k1', kill: 'after the effect' })
  const retry = await tools.call('create_note', note, { key: 'k1' })

  assert.equal(retry.status, 'outcome_unknown')
})
