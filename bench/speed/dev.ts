import { readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { startDev } from '../dev.ts'
import { createProject } from './project.ts'
import type { Samples } from './samples.ts'

const GIVE_UP_MS = 30_000

/** By the clock: from starting `dev` on a new project of 10 tools until it is ready, and from an edit until its answer. */
export async function measureDev(node: string, scratch: string, samples: Samples, rounds: number): Promise<void> {
  for (let round = 0; round < rounds; round++) {
    const root = createProject(join(scratch, `dev-${round}`), 10)
    const startedAt = performance.now()
    const { url, keys, stop } = await startDev(node, root)
    samples.add('dev.readyMs', performance.now() - startedAt)
    try {
      const request = {
        method: 'POST',
        headers: { authorization: `Bearer ${keys.agent}` },
        body: '{"customer_id":"c"}',
      }
      const untilItSays = async (words: string, signal = AbortSignal.timeout(GIVE_UP_MS)): Promise<void> => {
        while (!(await (await fetch(`${url}/tools/tool_2`, { ...request, signal })).text()).includes(words))
          await sleep(20)
      }
      await untilItSays('as written')

      const file = join(root, 'functions/tool-2.ts')
      const source = readFileSync(file, 'utf8')
      for (const words of ['first edit', 'second edit', 'third edit']) {
        await sleep(500)
        const editedAt = performance.now()
        writeFileSync(file, source.replace('as written', words))
        await untilItSays(words)
        samples.add('dev.editMs', performance.now() - editedAt)
      }
    } finally {
      await stop()
    }
  }
}
