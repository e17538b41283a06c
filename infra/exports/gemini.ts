import { portableSchema } from '../../shared/schema/portable.ts'
import type { Format } from './format.ts'
import { checkNames, type NameRule } from './names.ts'
import { geminiSchema } from './schema/gemini-subset.ts'
import { propertiesOf } from './schema/keywords.ts'
import { objectRoot } from './schema/object-root.ts'

const NAMES: NameRule = {
  platform: 'Gemini',
  wording: 'a letter or _ first',
  mend: (name) => (/^[a-z_]/i.test(name) ? name : `_${name}`),
}

/** The `tools` of a generateContent request. */
export const gemini: Format = (contracts, { note }) => {
  checkNames(contracts, NAMES)
  const functionDeclarations = contracts.map(({ name, description, inputSchema }) => {
    const schema = objectRoot(portableSchema(inputSchema))
    // Gemini refuses an object without properties.
    if (Object.keys(propertiesOf(schema)).length > 0) return { name, description, parameters: geminiSchema(schema) }
    if (schema.additionalProperties || schema.patternProperties) note(`${name} names no arguments, so Gemini sees none`)
    return { name, description }
  })
  return [{ functionDeclarations }]
}
