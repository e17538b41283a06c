import { existsSync, readdirSync, readFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { expect, test } from 'vitest'
import { build } from '../support/build.ts'
import { createProject, REPO } from '../support/project.ts'

const pages = ['README.md', ...readdirSync(join(REPO, 'docs'), { recursive: true }).map((name) => `docs/${name}`)]
  .filter((page) => page.endsWith('.md'))
  .map((page) => ({ page, text: readFileSync(join(REPO, page), 'utf8') }))

test('every whole tool in the docs builds', async () => {
  const sources = pages.flatMap(({ text }) => [...text.matchAll(/```ts\n\/\/ (functions\/[\w-]+\.ts)\n([\s\S]*?)```/g)])
  const { tools } = await build(
    createProject(null, Object.fromEntries(sources.map(([, file, source]) => [file, source]))),
  )
  expect([...tools.keys()]).toEqual(
    expect.arrayContaining(['refund_order', 'rename_project', 'get_order', 'book_room']),
  )
})

test('every link between pages leads somewhere', () => {
  const broken = pages.flatMap(({ page, text }) =>
    [...text.matchAll(/\]\((?!https?:|#)([^)#]+)/g)]
      .filter(([, target]) => !existsSync(join(REPO, dirname(page), target)))
      .map(([, target]) => `${page}: ${target}`),
  )
  expect(broken).toEqual([])
})
