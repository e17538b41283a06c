import { realpathSync } from 'node:fs'
import { own } from '../../shared/json/json.ts'
import type { Manifest } from '../../shared/manifest.ts'
import { didYouMean } from '../../shared/schema/suggest.ts'
import { loadConfig, type ProjectConfig } from './config.ts'
import { evaluate } from './evaluate.ts'
import { findToolFiles } from './files.ts'
import type { Found } from './found.ts'
import { BuildError, CONFIG, collect, problemAt } from './problems.ts'
import { type CheckedTool, checkTool } from './tool.ts'

export interface Project {
  readonly root: string
  readonly manifest: Manifest
  /** The enabled tools, by name. */
  readonly tools: readonly CheckedTool[]
}

/** Reads a project's config and tools, and checks all that can be checked without running one. */
export async function loadProject(folder: string, stage?: string): Promise<Project> {
  const root = realpathSync(folder)
  const files = findToolFiles(root)
  const config = await loadConfig(root, stage)
  const found = await evaluate(root, files, 'tools', config.tools)
  const tools = checkAll(found, config.tools)
  checkReferences(config, found.map(nameOf))

  const { name, callers, platforms, throttle } = config
  return { root, tools, manifest: { name, callers, platforms, throttle, tools: tools.map(({ spec }) => spec) } }
}

/** The tools of one file, which need not be part of a project. */
export async function loadFile(root: string, file: string): Promise<CheckedTool[]> {
  return checkAll(await evaluate(realpathSync(root), [file], 'tools', undefined), {})
}

const nameOf = ({ data }: Found): string => String(data.name)

function checkAll(found: readonly Found[], overrides: ProjectConfig['tools']): CheckedTool[] {
  const enabled = found.filter((tool) => own(overrides, nameOf(tool))?.enabled !== false)
  const firsts = new Map<string, Found>()
  const tools = collect(enabled.toSorted(byFile), (tool) => {
    const checked = checkTool(tool, own(overrides, nameOf(tool)))
    // Folders, and the ids of stacks' resources, don't tell cases apart everywhere.
    const first = firsts.get(nameOf(tool).toLowerCase())
    firsts.set(nameOf(tool).toLowerCase(), first ?? tool)
    if (!first) return checked
    throw new BuildError([
      problemAt(tool, ['name'], `is ${nameOf(tool)}, but ${first.file} has a tool named ${nameOf(first)}`),
    ])
  })
  return tools.sort((a, b) => (a.spec.name < b.spec.name ? -1 : 1))
}

const byFile = (a: Found, b: Found): number => Number(a.file > b.file) - Number(a.file < b.file)

/** A misspelt name would silently leave a tool without its scopes, or a caller without its tool. */
function checkReferences({ tools, callers }: ProjectConfig, names: readonly string[]): void {
  const strangers = [
    ...Object.keys(tools).map((name) => ({ name, path: ['tools', name] })),
    ...Object.entries(callers).flatMap(([caller, { tools: allowed }]) =>
      allowed.map((name, index) => ({ name, path: ['callers', caller, 'tools', index] })),
    ),
  ].filter(({ name }) => !name.includes('*') && !names.includes(name))
  if (strangers.length === 0) return
  throw new BuildError(
    strangers.map(({ name, path }) => problemAt(CONFIG, path, `names no tool.${didYouMean(name, names)}`)),
  )
}
