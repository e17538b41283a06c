import { pertool } from './cli.ts'

/** A file with one tool that passes every check, but for what `fields` changes. `fields` and `top` are source. */
export const tool = (name, fields = '', top = '') => ({
  [`functions/${name}.ts`]: `
    import { defineTool, ToolError } from 'pertool'
    import { setTimeout as sleep } from 'node:timers/promises'
    import * as z from 'zod'
    ${top}
    export default defineTool({
      name: '${name}',
      description: 'Fetch a thing.',
      effect: 'read',
      inputSchema: z.object({ id: z.string().describe('Which one') }),
      examples: [{ input: { id: 'a' } }],
      execute: () => 'ok',
      ...{ ${fields} },
    })`,
})

export async function verify(project, args = [], env = {}) {
  const run = await pertool(project, ['verify', '--json', ...args], { env })
  if (!run.stdout) throw new Error(`verify gave no report: ${run.stderr}`)
  const report = JSON.parse(run.stdout)
  const of = (name) => report.tools.find((each) => each.name === name)
  /** A check's status, and all that it said. */
  function said(name, check) {
    const { status, findings } = of(name).checks[check]
    return [status, ...findings.map(({ message, fix }) => `${message} ${fix}`)].join(' | ')
  }
  const having = (name, status) =>
    Object.keys(of(name).checks).filter((check) => of(name).checks[check].status === status)
  return { ...run, report, of, said, having }
}
