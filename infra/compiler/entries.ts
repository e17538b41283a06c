import { type Manifest, usesLedger } from '../../shared/manifest.ts'
import type { JsonSchema } from '../../shared/schema/position.ts'
import { mapSchema, without } from '../../shared/schema/walk.ts'
import { RUNTIME_SETTINGS } from '../../shared/tool/tool.ts'
import { type Code, call, sharedCode, valueCode } from './found.ts'
import { sharedModule } from './package.ts'
import type { CheckedTool } from './tool.ts'

/** The functions that every project has, beside its tools'. */
export const SERVICES = ['router', 'sweeper'] as const

export type Service = (typeof SERVICES)[number]

/** The entry of a tool's bundle: its definition and validators, and the connectors that it needs. */
export function toolEntry({ spec, code, schemas }: CheckedTool): string {
  const imports = new Set([`import ${JSON.stringify(sharedModule('log/guard'))}`])
  const use = (used: Code): string => {
    for (const line of used.imports) imports.add(line)
    return used.expression
  }

  const validators = Object.entries(schemas).map(([field, { json, precompiled }]) => {
    const validator = precompiled
      ? call(sharedCode('ajvValidator', 'schema/validator'), precompiled.code, valueCode(json))
      : call(
          sharedCode('zodValidator', 'schema/validator'),
          { imports: [], expression: `code.${field}` },
          valueCode(shapeOf(json)),
        )
    return `${field}: ${use(validator)}`
  })
  const connectors = [
    ...(usesLedger(spec) ? [sharedCode('openLedger', 'ledger/dynamodb')] : []),
    ...(spec.store ? [sharedCode('openStore', 'store/dynamodb')] : []),
    ...(spec.secrets.length > 0 ? [sharedCode('secretsManager', 'aws/secrets-manager')] : []),
  ]
  const settings = valueCode(Object.fromEntries(RUNTIME_SETTINGS.map((name) => [name, spec[name]])))

  const body = `
    const code = ${use(code)}
    const tool = { ...${use(settings)}, code, validators: { ${validators.join(',\n')} } }
    export const handler = ${use(sharedCode('toolHandler', 'handlers/tool'))}(tool, { ${connectors.map(use).join(', ')} })`
  return [...imports, body].join('\n')
}

/** It goes beside the service's prebuilt code as it is. */
export const serviceEntry = (service: Service, manifest: Manifest): string =>
  `import { ${service}Handler } from './${service}.mjs'\n\n` +
  `export const handler = ${service}Handler(${valueCode(manifest).expression})\n`

/** zod applies its own defaults. One that is computed, such as a time, would also change the bundle at every build. */
const shapeOf = (schema: JsonSchema): JsonSchema =>
  mapSchema(schema, (each) => without(each, ['default', 'description']))
