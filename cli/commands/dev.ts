import { BuildError } from '../../infra/compiler/problems.ts'
import type { Manifest } from '../../shared/manifest.ts'
import { Catalogue } from '../../shared/router/catalogue.ts'
import { LocalConsole } from '../console/local.ts'
import { ROUTER, SWEEPER } from '../local/plan.ts'
import { LocalStack } from '../local/stack.ts'
import { watchProject } from '../local/watch.ts'
import { printable, shellQuote } from '../print.ts'
import { untilStopped } from '../signals.ts'
import { agentOf } from '../target.ts'
import { toolTable } from './list.ts'

export async function dev(options: { port: number; json?: boolean }): Promise<void> {
  const root = process.cwd()
  const say = options.json ? console.error : console.log
  const stopped = untilStopped()
  const page = new LocalConsole()

  let waiting = 0
  const onLog = (source: string, line: string): void => {
    page.journal.hear(source, line)
    if (source === SWEEPER && line.includes('"message":"sweep"')) {
      const { needs_person: count } = JSON.parse(line)
      if (count > waiting) say(`${count} call${count === 1 ? ' needs' : 's need'} a person: see pertool calls list`)
      waiting = count
      return
    }
    const summary = source === ROUTER ? summarize(line) : undefined
    if (summary) say(summary)
    else console.error(line)
  }
  const stack = await LocalStack.start({ root, port: options.port, onLog, pages: (it) => page.pagesFor(it) })
  const stopWatching = await watchProject(root, async (changes) => {
    try {
      const changed = await stack.reload(changes)
      page.noteBuild()
      if (changed.length > 0) say(`Reloaded ${changed.join(', ')}`)
    } catch (error) {
      page.noteBuild((error as Error).message)
      console.error(error instanceof BuildError ? error.message : error)
      console.error('The last good build is still serving.')
    }
  })

  console.log(options.json ? JSON.stringify({ url: stack.url, keys: stack.keys }) : welcome(stack))
  await stopped
  await stopWatching()
  await stack.stop()
}

function welcome({ url, keys, manifest }: LocalStack): string {
  const sections = [
    `${manifest.name} is running at ${url}, where a browser finds its console`,
    toolTable(manifest.tools, '  '),
  ]
  const caller = agentOf(manifest.callers)
  const interrupt = sampleInterrupt(manifest, caller)
  if (interrupt) {
    const request = [
      `curl ${url}/interrupts/agentworks`,
      `-H 'Authorization: Bearer ${keys[caller]}'`,
      `-d ${shellQuote(JSON.stringify(interrupt))}`,
    ]
    sections.push(`Try it:\n\n  ${request.join(' \\\n    ')}`)
  }
  return `\n${sections.join('\n\n')}\n`
}

/** For a tool that the caller may call: one with an example if there is one, and a read before a write. */
function sampleInterrupt(manifest: Manifest, caller: string): object | undefined {
  const tools = new Catalogue(manifest).listFor({ name: caller, scopes: manifest.callers[caller]?.scopes ?? [] })
  const withExamples = tools.filter(({ examples }) => examples?.length)
  const tool = withExamples.find(({ effect }) => effect === 'read') ?? withExamples[0] ?? tools[0]
  if (!tool) return undefined
  const pending_interrupt = { interrupt_id: 'i1', tool_name: tool.name, arguments: tool.examples?.[0]?.input ?? {} }
  return { session_id: 's1', user_id: 'u1', pending_interrupt }
}

/** The router's line for an answer, as a person would read it. */
function summarize(line: string): string | undefined {
  if (!line.startsWith('{') || !line.includes('"message":"answer"')) return undefined
  const { time, tool, route, caller, status, code, replayed, duration_ms } = JSON.parse(line)
  const clock = new Date(time).toTimeString().slice(0, 8)
  const action = route.startsWith('/calls/:id/') && `${route.split('/').at(-1)}:`
  const result = (code ?? status) + (replayed ? ' (replayed)' : '')
  return printable(
    [clock, tool ?? route, action, result, caller && `${caller}, ${duration_ms} ms`].filter(Boolean).join('  '),
  )
}
