import { isAbsolute, relative, resolve, sep } from 'node:path'
import { CommandError } from '../../terminal/command-error.ts'
import { readPackage, specifierIn } from './package-file.ts'

/**
 * How a project in `root` gets the pertool that is in `installed`: as whatever installed that one did. A bare version
 * is never made up, because the registry's package of this name need not be this one.
 */
export function originOf(installed: string, root: string): string {
  const depth = installed.indexOf(`${sep}node_modules${sep}`)
  if (depth === -1) return fileSpecifier(root, installed)

  // A workspace's packages are installed at its top, so the one that asked for pertool may be the current folder.
  for (const host of [installed.slice(0, depth), process.cwd()]) {
    const specifier = specifierIn(readPackage(host)?.value, 'pertool')
    if (specifier === undefined) continue
    const path = /^file:(?!\/\/|~)(.*)/.exec(specifier)?.[1]
    return path === undefined || isAbsolute(path) ? specifier : fileSpecifier(root, resolve(host, path))
  }
  throw new CommandError(
    `No package.json says where the pertool in ${installed} came from. In ${root}, run npm install with pertool's tarball or git URL, then npx pertool init.`,
  )
}

const fileSpecifier = (root: string, path: string): string => `file:${relative(root, path).replaceAll(sep, '/')}`
