import { type Manifest, usesLedger } from '../../shared/manifest.ts'
import type { JsonSchema } from '../../shared/schema/position.ts'
import { RUNTIME_SETTINGS } from '../../shared/tool/tool.ts'
import { importOf, literal } from './found.ts'
import { mapSchema, without } from './json-schema.ts'
import { sharedModule } from './package.ts'
import type { CheckedTool } from './tool.ts'

/** The entry of a tool's bundle: its definition and validators, and the connectors that it needs. */
export function toolEntry({ spec, code, schemas }: CheckedTool): string {
  const imports = [`import ${JSON.stringify(sharedModule('log/guard'))}`, ...code.imports]
  const use = (name: string, module: string): string => {
    imports.push(importOf(name, sharedModule(module)))
    return name
  }

  const validators = Object.entries(schemas).map(([field, { json, precompiled }]) => {
    imports.push(...(precompiled?.code.imports ?? []))
    return precompiled
      ? `${field}: ${use('ajvValidator', 'schema/validator')}(${precompiled.code.expression}, ${literal(json)})`
      : `${field}: ${use('zodValidator', 'schema/validator')}(code.${field}, ${literal(shapeOf(json))})`
  })
  const connectors = [
    usesLedger(spec) && use('openLedger', 'ledger/dynamodb'),
    spec.store && use('openStore', 'store/dynamodb'),
    spec.secrets.length > 0 && use('secretsManager', 'aws/secrets-manager'),
  ].filter(Boolean)
  const settings = Object.fromEntries(RUNTIME_SETTINGS.map((name) => [name, spec[name]]))

  const body = `
    const code = ${code.expression}
    const tool = { ...${literal(settings)}, code, validators: { ${validators.join(',\n')} } }
    export const handler = ${use('toolHandler', 'handlers/tool')}(tool, { ${connectors.join(', ')} })`
  return [...new Set(imports), body].join('\n')
}

export const routerEntry = (manifest: Manifest): string => `
  ${importOf('routerHandler', sharedModule('handlers/router'))}
  export const handler = routerHandler(${literal(manifest)})`

/** zod applies its own defaults. One that is computed, such as a time, would also change the bundle at every build. */
const shapeOf = (schema: JsonSchema): JsonSchema =>
  mapSchema(schema, (each) => without(each, ['default', 'description']))
