import { existsSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { statePath } from '../../infra/compiler/state.ts'

const FILE = 'running.json'

/** Tells the other commands where the project's stack is. Gives the function that takes that back. */
export function announce(root: string, url: string, id: string): () => void {
  writeFileSync(statePath(root, FILE), JSON.stringify({ url, id }))
  return () => rmSync(statePath(root, FILE), { force: true })
}

/** A stack that was killed leaves its file behind, and its port to anyone. So it is asked who it is before it gets a key. */
export async function findRunning(root: string): Promise<string | undefined> {
  const file = join(root, '.pertool', FILE)
  if (!existsSync(file)) return undefined
  try {
    const { url, id } = JSON.parse(readFileSync(file, 'utf8'))
    const response = await fetch(`${url}/_local/id`, { signal: AbortSignal.timeout(5000) })
    return (await response.text()) === id ? url : undefined
  } catch {
    return undefined
  }
}
