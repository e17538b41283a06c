import { createInterface } from 'node:readline/promises'
import { Writable } from 'node:stream'
import { text } from 'node:stream/consumers'
import { loadProject } from '../../infra/compiler/project.ts'
import { settableSecrets } from '../../infra/needs.ts'
import { DATABASE_SECRET } from '../../shared/manifest.ts'
import { didYouMean } from '../../shared/schema/suggest.ts'
import { CommandError } from '../command-error.ts'
import { readSecret, writeSecret } from '../local/dotenv.ts'
import { printJson, table } from '../print.ts'

export async function list(options: { json?: boolean }): Promise<void> {
  const { root, manifest } = await loadProject('.')
  const secrets = settableSecrets(manifest).map((name) => ({
    name,
    set: readSecret(root, name) !== undefined,
    tools: manifest.tools.filter((tool) => tool.secrets.includes(name)).map((tool) => tool.name),
  }))
  if (options.json) return printJson(secrets)
  const rows = secrets.map(({ name, set, tools }) => [
    name,
    set ? 'set' : name === DATABASE_SECRET ? 'not set: PGlite' : 'not set',
    tools.join(', ') || '(router)',
  ])
  console.log(table(rows) || 'No tool declares a secret.')
}

export async function set(name: string): Promise<void> {
  const { root, manifest } = await loadProject('.')
  const declared = settableSecrets(manifest)
  if (!declared.includes(name))
    throw new CommandError(`Nothing declares the secret ${name}.${didYouMean(name, declared)}`, 2)

  // Never from an argument, which would stay in the shell's history and show in the list of processes.
  const value = process.stdin.isTTY ? await askUnseen(`${name}: `) : (await text(process.stdin)).replace(/\r?\n$/, '')
  if (value === '') throw new CommandError(`The value is empty, so ${name} stays as it was`)
  writeSecret(root, name, value)
  console.log(
    `Set ${name} in .env${process.env[name] ? ', but the environment variable of that name comes first' : ''}`,
  )
}

async function askUnseen(prompt: string): Promise<string> {
  process.stderr.write(prompt)
  const output = new Writable({ write: (_chunk, _encoding, done) => done() })
  const reader = createInterface({ input: process.stdin, output, terminal: true })
  reader.on('SIGINT', () => process.exit(130))
  try {
    return await reader.question('')
  } finally {
    reader.close()
    process.stderr.write('\n')
  }
}
