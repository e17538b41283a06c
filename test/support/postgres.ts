import { once } from 'node:events'
import { chmodSync, mkdtempSync, rmSync } from 'node:fs'
import { createServer } from 'node:net'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { expect, vi } from 'vitest'
import { run, start } from './cli.ts'
import { atEnd } from './project.ts'

async function freePort() {
  const server = createServer()
  await once(server.listen(0, '127.0.0.1'), 'listening')
  const { port } = server.address()
  await once(server.close(), 'close')
  return port
}

/** A PostgreSQL server of its own, from the programs on the PATH. Gives its port. */
export async function startPostgres() {
  const folder = mkdtempSync(join(tmpdir(), 'pertool-postgres-'))
  atEnd(() => rmSync(folder, { recursive: true, force: true }))
  chmodSync(folder, 0o777)
  // PostgreSQL refuses to run as root, so root hands it to nobody.
  const options = { cwd: folder, ...(process.getuid?.() === 0 && { uid: 65534, gid: 65534 }) }
  expect(
    await run('initdb', ['-D', 'data', '-U', 'app', '-A', 'trust', '-E', 'UTF8', '--no-sync'], options),
  ).toMatchObject({ code: 0 })

  const port = await freePort()
  const server = start('postgres', ['-D', 'data', '-p', String(port), '-h', '127.0.0.1', '-k', '', '-F'], options)
  await vi.waitFor(() => expect(server.stderr).toContain('ready to accept connections'), 60_000)
  return port
}
