import { markdown } from '../harness.ts'
import { sumOf } from './tally.ts'
import type { Row } from './trial.ts'

const COLUMNS: Record<string, (row: Row) => string | number> = {
  Handler: (row) => row.name,
  'Repeated effects': (row) => row.repeatedEffects,
  'False answers': (row) => sumOf(row.falseAnswers),
  'Half done, on no list': (row) => row.halfDoneUnlisted,
  'Results lost': (row) => row.resultsLost,
  Succeeded: (row) => row.succeeded,
  'Left to a person': (row) => row.leftToPerson,
  Refused: (row) => row.refused,
  Kills: (row) => sumOf(row.kills),
  'Link faults': ({ link }) => link.refused + link.lost + link.delayed,
}

export const formatTable = (rows: readonly Row[]): string =>
  markdown([Object.keys(COLUMNS), ...rows.map((row) => Object.values(COLUMNS).map((cell) => cell(row)))])
