import { readFile } from 'node:fs/promises'
import { builtinModules, createRequire, isBuiltin } from 'node:module'
import { join, posix } from 'node:path'
import type { Plugin } from 'esbuild'
import { DIST, PREBUILT, sharedModule } from './package.ts'

const require = createRequire(import.meta.url)

const BUILTIN = new RegExp(`^node:|^(${builtinModules.join('|')})$`)

/** pertool sends only text over HTTP/1.1, so undici never reaches these. */
const UNUSED_IN_UNDICI = /(client-h2|fetch\/body)\.js$/

/** For pertool's SDK clients, and a tool's own. */
export const environmentCredentials: Plugin = {
  name: 'environment credentials',
  setup(bundler) {
    bundler.onResolve({ filter: /^@aws-sdk\/credential-provider-node$/ }, ({ importer }) =>
      /@aws-sdk[\\/]client-/.test(importer) ? { path: sharedModule('aws/credentials') } : undefined,
    )
  },
}

/** Changes that take much of the weight, and of the cold start, out of a bundle. None alters what it does. */
export const lean: Plugin = {
  name: 'lean',
  setup(bundler) {
    bundler.onResolve({ filter: /^@aws-sdk\/client-[\w-]+$/ }, ({ path, importer }) =>
      importer.startsWith(DIST)
        ? { path: join(PREBUILT, 'sdk', posix.basename(path), 'index.mjs'), sideEffects: false }
        : undefined,
    )

    // Importing one of Node's modules evaluates all of its exports, and some of those load much more: node:http loads
    // undici, and node:fs the streams. Requiring it does not, and lets an import that nothing uses be dropped.
    bundler.onResolve({ filter: BUILTIN }, ({ path, kind }) =>
      kind === 'require-call' || !isBuiltin(path)
        ? undefined
        : { path: path.replace(/^(node:)?/, 'node:'), namespace: 'required', sideEffects: false },
    )
    bundler.onLoad({ filter: /./, namespace: 'required' }, ({ path }) => ({
      contents: `module.exports = require(${JSON.stringify(path)})`,
    }))

    // pertool's undici has a namespace to itself, so that a tool which imports undici still gets all of it.
    bundler.onResolve({ filter: /^undici\/lib\// }, ({ path, importer }) =>
      importer.startsWith(DIST) ? { path, namespace: 'lean' } : undefined,
    )
    bundler.onResolve({ filter: /^\./, namespace: 'lean' }, ({ path, importer }) => ({
      // It carries its parser twice, with and without SIMD. The plain one runs everywhere.
      path: posix.join(importer, '..', path.replace('_simd', '').replace(/(\.js)?$/, '.js')),
      namespace: 'lean',
    }))
    bundler.onLoad({ filter: /./, namespace: 'lean' }, async ({ path }) => ({
      contents: UNUSED_IN_UNDICI.test(path) ? 'module.exports = {}' : await readFile(require.resolve(path)),
    }))
  },
}
