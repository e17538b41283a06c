import { readFile } from 'node:fs/promises'
import { createRequire } from 'node:module'
import { posix } from 'node:path'
import type { Plugin } from 'esbuild'
import { DIST, sharedModule } from './package.ts'

const require = createRequire(import.meta.url)

/** pertool sends only text over HTTP/1.1, so undici never reaches these. */
const UNUSED_IN_UNDICI = /(client-h2|fetch\/body)\.js$/

/** Changes that take much of the weight, and of the cold start, out of a bundle. None alters what it does. */
export const lean: Plugin = {
  name: 'lean',
  setup(bundler) {
    bundler.onResolve({ filter: /^@aws-sdk\/credential-provider-node$/ }, ({ importer }) =>
      /@aws-sdk[\\/]client-/.test(importer) ? { path: sharedModule('aws/credentials') } : undefined,
    )

    // Importing node:http as an ES module evaluates all of its exports, one of which loads Node's own undici.
    bundler.onResolve({ filter: /^(node:)?http$/ }, ({ kind }) =>
      kind === 'require-call' ? undefined : { path: 'node:http', namespace: 'required' },
    )
    bundler.onLoad({ filter: /./, namespace: 'required' }, () => ({
      contents: "module.exports = require('node:http')",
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
