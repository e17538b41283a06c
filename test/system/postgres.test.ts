import { once } from 'node:events'
import { existsSync } from 'node:fs'
import { connect, createServer } from 'node:net'
import { expect, test } from 'vitest'
import { pertool } from '../support/cli.ts'
import { startPostgres } from '../support/postgres.ts'
import { atEnd } from '../support/project.ts'
import { sqlProject, testSql } from '../support/sql.ts'
import { startStack } from '../support/stack.ts'

const port = await startPostgres()

/** Passes everything on, and cuts the line once a client has sent this. */
let cutAfter
const proxy = createServer((client) => {
  const server = connect(port, '127.0.0.1').on('error', () => client.destroy())
  server.pipe(client.on('error', () => {}).on('close', () => server.end()))
  client.on('data', (data) => {
    server.write(data)
    if (cutAfter && data.includes(cutAfter)) client.destroy()
  })
})
await once(proxy.listen(0, '127.0.0.1'), 'listening')
atEnd(() => void proxy.close())

const app = await startStack(null, {
  ...sqlProject,
  '.env': `DATABASE_URL=postgres://app@127.0.0.1:${proxy.address().port}/postgres`,
})
const found = async (q) => (await app.call('search', { q })).output.rows

test('dev leaves a named database alone, and db migrate applies each file once', async () => {
  expect(existsSync(`${app.root}/.pertool/database`)).toBe(false)
  const runs = await Promise.all([1, 2].map(() => pertool(app, ['db', 'migrate'])))
  expect(runs.flatMap(({ stdout }) => stdout.match(/db\/.*/g) ?? []).sort()).toEqual([
    'db/10-rows.sql',
    'db/2-books.sql',
  ])
  expect(await pertool(app, ['db', 'migrate'])).toMatchObject({ code: 0, stdout: 'The database is up to date.\n' })
})

testSql(app)

test('a slow write is rolled back by the statement timeout, and so is a plain failure', async () => {
  expect((await app.call('slow', {}, { key: 'a' })).error).toMatchObject({
    code: 'tool_error',
    message: expect.stringContaining('statement timeout'),
  })
  expect(await found('slow')).toEqual([])
})

test('a line that breaks before the commit is a plain failure, and during it an unknown outcome', async () => {
  cutAfter = 'INSERT'
  expect((await app.call('add', { title: 'before' }, { key: 'c' })).error).toMatchObject({
    code: 'tool_error',
    retryable: true,
  })
  cutAfter = 'COMMIT'
  expect((await app.call('add', { title: 'during' }, { key: 'd' })).status).toBe('outcome_unknown')
  cutAfter = undefined
  expect([await found('before'), await found('during')]).toEqual([[], [{ title: 'during' }]])
})
