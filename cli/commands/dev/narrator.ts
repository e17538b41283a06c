import { ROUTER, SWEEPER } from '../../local/plan.ts'
import { printable } from '../../terminal/print.ts'

/** Gives the listener that says what the router and the sweeper do in a line each, and passes on all other logs. */
export function narrator(say: (line: string) => void): (source: string, line: string) => void {
  let before = { needs_person: 0, incomplete: 0 }
  return (source, line) => {
    if (source === SWEEPER && line.includes('"message":"sweep"')) {
      const now = JSON.parse(line)
      const { needs_person: count, incomplete } = now
      if (count > before.needs_person)
        say(`${count} call${count === 1 ? ' needs' : 's need'} a person: see pertool calls list`)
      // An approved call that fails leaves the total as it was.
      if (incomplete > before.incomplete)
        say(
          `${incomplete} call${incomplete === 1 ? ' is' : 's are'} incomplete: see pertool calls list --status incomplete`,
        )
      before = now
      return
    }
    const summary = source === ROUTER ? summarize(line) : undefined
    if (summary) say(summary)
    else console.error(line)
  }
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
