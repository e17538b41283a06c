import { loadConfig } from '../../infra/compiler/config.ts'
import { findToolFiles } from '../../infra/compiler/files.ts'
import { keysFor } from '../local/keys.ts'
import { printJson, table } from '../print.ts'
import { callerIn } from '../target.ts'

export async function show(caller: string | undefined, options: { json?: boolean }): Promise<void> {
  const root = process.cwd()
  findToolFiles(root)
  const all = keysFor(root, Object.keys((await loadConfig(root)).callers))
  if (options.json) printJson(caller === undefined ? all : { [caller]: callerIn(all, caller) })
  else console.log(caller === undefined ? table(Object.entries(all)) : callerIn(all, caller))
}
