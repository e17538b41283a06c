import type { Row } from './trial.ts'

const COLUMNS: Record<string, (row: Row) => string | number> = {
  Handler: (row) => row.name,
  'Duplicate effects': (row) => row.duplicateEffects,
  'Answered results lost': (row) => row.resultsLost,
  'Left unknown': (row) => (row.unknown ? `${row.unknown} (${row.unknownButPaid} paid)` : 0),
  Succeeded: (row) => row.succeeded,
  Kills: ({ kills }) => kills.beforeEffect + kills.afterEffect + kills.whileRecording,
  'Link faults': ({ link }) => link.refused + link.lost + link.delayed,
}

/** In Markdown, as docs/chaos.md has it. */
export function formatTable(rows: readonly Row[]): string {
  const line = (cells: (string | number)[]): string => `| ${cells.join(' | ')} |`
  const headings = Object.keys(COLUMNS)
  const body = rows.map((row) => line(Object.values(COLUMNS).map((cell) => cell(row))))
  return [line(headings), `|${'---|'.repeat(headings.length)}`, ...body].join('\n')
}
