import fc from 'fast-check'
import { afterEach, beforeEach, expect, test, vi } from 'vitest'
import { histories, play } from './history.ts'

const mutation = vi.hoisted(() => ({ ownsEverything: false }))

vi.mock('../../shared/ledger/lifecycle.ts', async (original) => {
  const lifecycle = await original()
  return { ...lifecycle, isOwnedBy: (record, owner) => mutation.ownsEverything || lifecycle.isOwnedBy(record, owner) }
})
vi.mock('../../shared/log/logger.ts', () => ({
  createLogger: () => ({ debug() {}, info() {}, warn() {}, error() {} }),
}))

// Time passes only when a history says so.
beforeEach(() => void vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout', 'setInterval', 'clearInterval'] }))
afterEach(() => {
  mutation.ownsEverything = false
  vi.useRealTimers()
})

const seeded = { seed: 20261225, numRuns: 5000 }

test('in 5,000 histories of duplicates, crashes, lost answers, skew, decisions and sweeps, every promise holds', async () => {
  const reached = new Set()
  await fc.assert(
    fc.asyncProperty(histories, async (history) => {
      const { broken, transitions } = await play(history)
      vi.clearAllTimers()
      for (const transition of transitions) reached.add(transition)
      expect(broken).toEqual([])
    }),
    seeded,
  )
  // The histories prove something only of the transitions that they reach.
  expect([...reached].sort()).toMatchInlineSnapshot(`
    [
      "awaiting_approval → failed",
      "awaiting_approval → queued",
      "queued → failed",
      "queued → running",
      "released → failed",
      "released → queued",
      "released → released",
      "released → running",
      "running → failed",
      "running → released",
      "running → succeeded",
      "running → suspended",
      "running → unknown",
      "suspended → failed",
      "suspended → queued",
      "unknown → failed",
      "unknown → released",
      "unknown → succeeded",
      "unknown → suspended",
      "unknown → unknown",
    ]
  `)
})

async function firstBroken(options) {
  for (const history of fc.sample(histories, seeded)) {
    const { broken } = await play(history, options)
    if (broken.includes('an effect happened twice')) return broken
  }
  return []
}

test('they find a double payment when the owner check is taken out', async () => {
  mutation.ownsEverything = true
  expect(await firstBroken()).toContain('an effect happened twice')
})

test('they find one when writes after the claim are not conditional', async () => {
  expect(await firstBroken({ ignoresConditions: true })).toContain('an effect happened twice')
})
