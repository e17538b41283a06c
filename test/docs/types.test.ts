import { join } from 'node:path'
import { expect, test } from 'vitest'
import { run } from '../support/cli.ts'
import { createProject, REPO } from '../support/project.ts'
import { blocks, install } from './pages.ts'

test('every ts and js block fits the published types', async () => {
  // Named for its page and line, so that an error says where the block is.
  const sources = blocks
    .filter(({ language }) => /^[jt]s$/.test(language))
    .map(({ at, language, code }) => [`${at.replace(':', '-')}.${language}`, code])
  const project = install(createProject(null, { ...Object.fromEntries(sources), 'package.json': { type: 'module' } }))

  const flags = '--noEmit --strict --skipLibCheck --allowJs --checkJs --module nodenext --types node'.split(' ')
  const files = sources.map(([file]) => file)
  const result = await run(join(REPO, 'node_modules/.bin/tsc'), [...flags, ...files], { cwd: project.root })
  expect(result).toMatchObject({ code: 0, stdout: '' })
})
