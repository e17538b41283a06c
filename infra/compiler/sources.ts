import { readFile } from 'node:fs/promises'
import type { Plugin } from 'esbuild'
import { DIST } from './package.ts'

/** Changes to a project's own source as it is read. None moves a line, so source maps and errors stay true. */
export const sourceRewrites: Plugin = {
  name: 'source rewrites',
  setup(bundler) {
    bundler.onLoad({ filter: /\.m?[jt]s$/, namespace: 'file' }, async ({ path }) => {
      if (path.startsWith(DIST) || /[\\/]node_modules[\\/]/.test(path)) return undefined
      const source = await readFile(path, 'utf8')
      const contents = exportScenarioTools(zodAsNamespace(source))
      return contents === source ? undefined : { contents, loader: 'default' }
    })
  },
}

/** `z` as an object holds all of zod with every locale, 450 KB. As a namespace it holds what is used, 85 KB. */
const zodAsNamespace = (source: string): string =>
  source.replace(
    /(?<=^[ \t\uFEFF]*)import (?:(z),? *)?(?:\{([^{}]*)\} *)?from (['"]zod(?:\/v[34])?['"])/m,
    (whole, byDefault, named = '', from) => {
      const others = named.replace(/(?<=^|,)[ \t]*(\s*)z *(?:,|(?=\s*$))/, '$1')
      return byDefault || others !== named ? `import * as z from ${from}; import {${others}} from ${from}` : whole
    },
  )

/** AweeClaw's guide declares its tool as a typed constant and leaves it at that, without an export. */
function exportScenarioTools(source: string): string {
  const code = source.replace(/\/\*[\s\S]*?\*\//g, '')
  const names = [...code.matchAll(/^const (\w+) *: *ScenarioToolDefinition(?:\[\])? *=/gm)].map(([, name]) => name)
  return names.length === 0
    ? source
    : `${source}\nexport { ${names.map((name) => `${name} as "const ${name}"`).join(', ')} }`
}
