import * as z from 'zod'
import type { Path } from '../../shared/json/json.ts'
import { toPlain } from '../../shared/json/plain.ts'
import type { ZodSchema } from '../../shared/schema/infer.ts'
import { type JsonSchema, PREPROCESSED } from '../../shared/schema/position.ts'
import type { SchemaField } from '../../shared/tool/tool.ts'
import { BuildError, type Origin, problem } from './problems.ts'

/** How `toPlain` writes the types that JSON lacks, which is also how `z.coerce` reads the first two. */
const PLAIN_FORMS: Record<string, z.core.JSONSchema.BaseSchema> = {
  date: { type: 'string', format: 'date-time' },
  bigint: { type: 'string', pattern: '^-?[0-9]+$' },
  set: { type: 'array' },
  void: { type: 'null' },
}

const NEVER_IN_JSON = ['date', 'bigint', 'set', 'map', 'symbol', 'function', 'nan']

/** An input or a config is described as it is sent, before defaults and transforms; an output as it is answered. */
export function zodToJsonSchema(schema: ZodSchema, field: SchemaField, origin: Origin): JsonSchema {
  const isOutput = field === 'outputSchema'
  try {
    const { $schema: _, ...json } = z.toJSONSchema(schema as z.ZodType, {
      io: isOutput ? 'output' : 'input',
      unrepresentable({ zodSchema, path }) {
        const { def } = zodSchema._zod
        if (field === 'inputSchema' && NEVER_IN_JSON.includes(def.type) && !('coerce' in def && def.coerce)) {
          const advice = def.type in PLAIN_FORMS && def.type !== 'set' ? `z.coerce.${def.type}()` : 'a transform'
          throw problem(origin, [field, ...(path as Path)], `is a ${def.type}, which JSON cannot carry. Use ${advice}.`)
        }
        return PLAIN_FORMS[def.type] ?? 'any'
      },
      override({ zodSchema, jsonSchema }) {
        const { def } = zodSchema._zod
        const isPreprocessed = def.type === 'catch' || (def.type === 'pipe' && def.in._zod.def.type === 'transform')
        if (isPreprocessed && !isOutput) jsonSchema[PREPROCESSED] = true
      },
    })
    return toPlain(json) as JsonSchema
  } catch (error) {
    if (error instanceof BuildError) throw error
    throw problem(origin, [field], `cannot be written as JSON Schema: ${(error as Error).message}`)
  }
}
