import { LocalStack } from '../../dist/cli/local/stack.js'
import { clientOf } from './http.ts'
import { startLink } from './link.ts'
import { atEnd, createProject } from './project.ts'

/** The local stack, with real bundles in real processes, and with a link to its tables that a test can watch or spoil. */
export async function startStack(fixture, files, options) {
  const project = createProject(fixture, files)
  const logs = []
  let link
  const stack = await LocalStack.start({
    root: project.root,
    port: 0,
    sweepEveryMs: Infinity,
    onLog: (_source, line) => logs.push(line),
    async link(tablesUrl) {
      link = await startLink(tablesUrl)
      return link.url
    },
    ...options,
  })
  atEnd(() => stack.stop())
  const sweep = async () => JSON.parse((await stack.invoke('(sweeper)', {})).payload)
  return { sweep, ...project, ...clientOf(stack), stack, link, logs }
}

let count = 0

/** A value that no other test of the file uses. */
export const unique = (prefix = 'k') => `${prefix}${++count}`
