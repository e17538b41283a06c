import type { Format } from './format.ts'
import { functionsOf } from './openai.ts'

/** The `tools` of a Responses request. */
export const openaiResponses: Format = (contracts, exporting) =>
  functionsOf(contracts, exporting).map((definition) => ({ type: 'function', ...definition }))
