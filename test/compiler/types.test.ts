import { mkdirSync, symlinkSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { run } from '../support/cli.ts'
import { createProject, REPO } from '../support/project.ts'

test("the published types give a tool's functions their types, and refuse what is wrong", async () => {
  const project = createProject('types', { 'package.json': { type: 'module' } })
  mkdirSync(join(project.root, 'node_modules'))
  symlinkSync(REPO, join(project.root, 'node_modules/pertool'))
  for (const name of ['zod', '@types'])
    symlinkSync(join(REPO, 'node_modules', name), join(project.root, 'node_modules', name))

  const flags = ['--noEmit', '--strict', '--skipLibCheck', '--module', 'nodenext', '--types', 'node']
  const result = await run(join(REPO, 'node_modules/.bin/tsc'), [...flags, 'functions/typed.ts'], { cwd: project.root })
  expect(result).toMatchObject({ code: 0, stdout: '' })
})
