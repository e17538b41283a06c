import { markdown } from '../harness.ts'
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

export const formatTable = (rows: readonly Row[]): string =>
  markdown([Object.keys(COLUMNS), ...rows.map((row) => Object.values(COLUMNS).map((cell) => cell(row)))])
