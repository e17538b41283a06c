import { readFile } from 'node:fs/promises'
import { type BuildFailure, type BuildOptions, build, type Message, type OutputFile, type Plugin } from 'esbuild'
import { own } from '../../shared/json/json.ts'
import { DIST, sharedModule } from './package.ts'
import { BuildError } from './problems.ts'

/** What a tool's source may import from pertool. It always gets the copy that builds it. */
const ENTRIES: Record<string, string> = { pertool: 'index' }

/** CommonJS packages in an ES module need these. The aliases keep clear of any name in the bundle. */
const BANNER = [
  'import{createRequire as __pertoolRequire}from"node:module";import{fileURLToPath as __pertoolPath}from"node:url";',
  'const require=__pertoolRequire(import.meta.url),__filename=__pertoolPath(import.meta.url),',
  '__dirname=__pertoolPath(new URL(".",import.meta.url));',
].join('')

/** Bundles generated entries, each into `<name>/index.mjs` under the project's root, in memory. */
export async function bundleSources(
  root: string,
  sources: Readonly<Record<string, string>>,
  options: BuildOptions = {},
): Promise<OutputFile[]> {
  try {
    const { outputFiles = [] } = await build({
      entryPoints: Object.keys(sources).map((name) => ({ in: `generated:${name}`, out: `${name}/index` })),
      absWorkingDir: root,
      outdir: root,
      outExtension: { '.js': '.mjs' },
      bundle: true,
      write: false,
      platform: 'node',
      format: 'esm',
      // The oldest Node that runs the bundles, which is the local runtime's.
      target: 'node20.19',
      mainFields: ['module', 'main'],
      banner: { js: BANNER },
      sourcemap: 'external',
      sourcesContent: false,
      logLevel: 'silent',
      plugins: [generated(root, sources), ownPackages, lean],
      ...options,
    })
    return outputFiles
  } catch (error) {
    const { errors } = error as Partial<BuildFailure>
    throw errors ? new BuildError([...new Set(errors.map(describe))]) : error
  }
}

const describe = ({ location, text }: Message): string =>
  location && !location.file.startsWith('generated:')
    ? `${location.file}:${location.line}:${location.column + 1}: ${text}`
    : text

const generated = (root: string, sources: Readonly<Record<string, string>>): Plugin => ({
  name: 'generated',
  setup(bundler) {
    bundler.onResolve({ filter: /^generated:/ }, ({ path }) => ({
      path: path.slice('generated:'.length),
      namespace: 'generated',
    }))
    bundler.onLoad({ filter: /./, namespace: 'generated' }, ({ path }) => ({
      contents: sources[path],
      resolveDir: root,
    }))
  },
})

/** pertool itself, and its copy of zod for a project that has none of its own. */
const ownPackages: Plugin = {
  name: 'own packages',
  setup(bundler) {
    bundler.onResolve({ filter: /^pertool(\/|$)/ }, ({ path }) => {
      const module = own(ENTRIES, path)
      return module ? { path: sharedModule(module) } : { errors: [{ text: `A tool cannot import ${path}` }] }
    })
    bundler.onResolve({ filter: /^zod(\/|$)/ }, async ({ path, kind, resolveDir, pluginData }) => {
      if (pluginData === ownPackages) return undefined
      const theirs = await bundler.resolve(path, { kind, resolveDir, pluginData: ownPackages })
      return theirs.errors.length === 0
        ? theirs
        : bundler.resolve(path, { kind, resolveDir: DIST, pluginData: ownPackages })
    })
  },
}

/** Three changes that take most of the weight, and of the cold start, out of a bundle. None alters what it does. */
const lean: Plugin = {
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

    // `z` as an object holds all of zod with every locale, 450 KB. As a namespace it holds what is used, 85 KB.
    bundler.onLoad({ filter: /\.m?[jt]s$/, namespace: 'file' }, async ({ path }) => {
      if (path.startsWith(DIST) || /[\\/]node_modules[\\/]/.test(path)) return undefined
      const source = await readFile(path, 'utf8')
      const contents = source.replace(
        /(?<=^[ \t]*)import (?:z|\{ *z *\}) from (['"]zod(?:\/v[34])?['"])/m,
        'import * as z from $1',
      )
      return contents === source ? undefined : { contents, loader: 'default' }
    })
  },
}
