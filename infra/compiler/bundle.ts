import { createHash } from 'node:crypto'
import { readFileSync } from 'node:fs'
import { mkdir, rm, writeFile } from 'node:fs/promises'
import { dirname, join, relative, sep } from 'node:path'
import type { BuildOptions } from 'esbuild'
import { FILES_FOLDER, type Manifest, type ToolSpec } from '../../shared/manifest.ts'
import { type Service, serviceEntry, toolEntry } from './entries.ts'
import { bundleSources } from './esbuild.ts'
import type { Project } from './project.ts'

const BATCH_SIZE = 50

/** One function's code. `index.mjs` exports its `handler`. */
export interface Bundle {
  readonly files: ReadonlyMap<string, Uint8Array>
  /** The size of its code, without source maps. */
  readonly bytes: number
  readonly hash: string
}

type File = readonly [name: string, contents: Uint8Array]

export interface Build {
  readonly project: Project
  readonly router: Bundle
  readonly sweeper: Bundle
  /** By tool name. */
  readonly tools: ReadonlyMap<string, Bundle>
}

export async function bundleProject(project: Project, onProgress?: (line: string) => void): Promise<Build> {
  const { root, manifest } = project
  const [tools, router, sweeper] = await Promise.all([
    bundleTools(project, onProgress),
    bundleService(root, 'router', manifest),
    // It asks the router for the tools, so that no change to them deploys it again.
    bundleService(root, 'sweeper', { ...manifest, tools: [] }),
  ])
  return { project, router, sweeper, tools }
}

/** Split, so that a door's code is loaded only when that door is used. */
export async function bundleService(root: string, name: Service, manifest: Manifest): Promise<Bundle> {
  const options = { splitting: true, chunkNames: `${name}/[name]-[hash]` }
  const filesFor = await bundle(root, { [name]: serviceEntry(name, manifest) }, options)
  return bundleOf(filesFor(name))
}

/** In batches, which bounds esbuild's memory and gives a large project something to show. */
export async function bundleTools(
  { root, tools }: Pick<Project, 'root' | 'tools'>,
  onProgress?: (line: string) => void,
): Promise<Map<string, Bundle>> {
  const bundles = new Map<string, Bundle>()
  for (let start = 0; start < tools.length; start += BATCH_SIZE) {
    const batch = tools.slice(start, start + BATCH_SIZE)
    const filesFor = await bundle(
      root,
      Object.fromEntries(batch.map((tool) => [tool.spec.functionName, toolEntry(tool)])),
    )
    for (const { spec } of batch)
      bundles.set(spec.name, bundleOf([...filesFor(spec.functionName), ...filesOf(root, spec)]))
    if (tools.length > BATCH_SIZE) onProgress?.(`Bundled ${bundles.size} of ${tools.length} tools`)
  }
  return bundles
}

async function bundle(
  root: string,
  entries: Record<string, string>,
  options?: BuildOptions,
): Promise<(name: string) => File[]> {
  const folders = new Map<string, Map<string, Uint8Array>>()
  for (const { path, contents } of await bundleSources(root, entries, { minify: true, ...options })) {
    const [folder = '', ...rest] = relative(root, path).split(sep)
    folders.set(folder, (folders.get(folder) ?? new Map()).set(rest.join('/'), contents))
  }
  return (name) => [...(folders.get(name) ?? [])]
}

const filesOf = (root: string, { file, files = [] }: ToolSpec): File[] =>
  files.map((name) => [`${FILES_FOLDER}/${name}`, readFileSync(join(root, dirname(file), name))])

function bundleOf(files: readonly File[]): Bundle {
  const hash = createHash('sha256')
  let bytes = 0
  for (const [name, contents] of files) {
    hash.update(`${name}\0${contents.length}\0`).update(contents)
    if (!name.endsWith('.map')) bytes += contents.length
  }
  return { files: new Map(files), bytes, hash: hash.digest('hex') }
}

export async function writeBundle({ files }: Bundle, folder: string): Promise<void> {
  for (const [name, contents] of files) {
    await mkdir(dirname(join(folder, name)), { recursive: true })
    // By its first bytes rather than its mode, which a checkout on Windows loses.
    const isProgram = /^(#!|.ELF)/.test(Buffer.from(contents.subarray(0, 4)).toString('latin1'))
    await writeFile(join(folder, name), contents, { mode: isProgram ? 0o755 : 0o644 })
  }
}

export const serviceFolder = (out: string, service: Service): string => join(out, service)

export const toolFolder = (out: string, functionName: string): string => join(out, 'tools', functionName)

/** Replaces `out` with the manifest and a folder for each function. */
export async function writeBuild({ project, router, sweeper, tools }: Build, out: string): Promise<void> {
  await rm(out, { recursive: true, force: true })
  await writeBundle(router, serviceFolder(out, 'router'))
  await writeBundle(sweeper, serviceFolder(out, 'sweeper'))
  for (const { name, functionName } of project.manifest.tools) {
    await writeBundle(tools.get(name) as Bundle, toolFolder(out, functionName))
  }
  await writeFile(join(out, 'manifest.json'), `${JSON.stringify(project.manifest, null, 2)}\n`)
}
