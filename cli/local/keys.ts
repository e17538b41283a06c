import { randomBytes } from 'node:crypto'
import { existsSync, readFileSync, renameSync, writeFileSync } from 'node:fs'
import { statePath } from '../../infra/compiler/state.ts'
import { own } from '../../shared/json/json.ts'
import { CommandError } from '../command-error.ts'

/** The callers' local keys. Each is made on first use and kept, even while its caller is out of the config. */
export function keysFor(root: string, callers: readonly string[]): Record<string, string> {
  const file = statePath(root, 'keys.json')
  const kept = existsSync(file) ? read(file) : {}
  const keys = Object.fromEntries(callers.map((name) => [name, own(kept, name) ?? randomBytes(24).toString('hex')]))
  if (callers.some((name) => !own(kept, name))) {
    writeFileSync(`${file}.new`, `${JSON.stringify({ ...kept, ...keys }, null, 2)}\n`, { mode: 0o600 })
    renameSync(`${file}.new`, file)
  }
  return keys
}

function read(file: string): Record<string, string> {
  try {
    return JSON.parse(readFileSync(file, 'utf8'))
  } catch (error) {
    throw new CommandError(
      `${file} cannot be read (${(error as Error).message}). Mend it, or delete it to get new keys.`,
    )
  }
}
