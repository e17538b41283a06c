import { cpSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { run } from '../support/cli.ts'
import { createProject, REPO } from '../support/project.ts'

test('the linter refuses each import that goes against the architecture, and no other', async () => {
  const importing = (path) => `export * from '${path}'\n`
  const wrong = {
    'shared/a.ts': importing('../infra/x.ts'),
    'shared/b.ts': importing('aws-cdk-lib/aws-lambda'),
    'shared/middleware/c.ts': importing('../router/x.ts'),
    'shared/middleware/d.ts': importing('../../cli/x.ts'),
    'infra/e.ts': importing('../cli/x.ts'),
    'cli/f.ts': importing('../test/x.ts'),
    'functions/g.ts': importing('../shared/x.ts'),
  }
  const right = {
    'infra/h.ts': importing('../shared/x.ts'),
    'cli/i.ts': importing('../infra/x.ts'),
    'functions/j.ts': importing('pertool'),
  }
  const { root } = createProject(null, { ...wrong, ...right })
  cpSync(join(REPO, 'biome.json'), join(root, 'biome.json'))

  const args = ['lint', '--vcs-enabled=false', '--reporter=github', ...Object.keys({ ...wrong, ...right })]
  const { stdout } = await run(join(REPO, 'node_modules/.bin/biome'), args, { cwd: root })
  const refused = [...stdout.matchAll(/noRestrictedImports,file=([^,]+)/g)].map(([, file]) =>
    file.replace(`${root}/`, ''),
  )
  expect(refused.sort()).toEqual(Object.keys(wrong).sort())
})
