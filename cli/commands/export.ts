import { loadProject } from '../../infra/compiler/project.ts'
import { Catalogue } from '../../shared/router/catalogue.ts'
import { printJson } from '../print.ts'
import { callerIn } from '../target.ts'

export async function exportContracts(options: { caller?: string; stage?: string }): Promise<void> {
  const { manifest } = await loadProject('.', options.stage)
  const tools =
    options.caller === undefined
      ? manifest.tools.filter(({ hidden }) => !hidden)
      : new Catalogue(manifest).listFor({
          name: options.caller,
          scopes: callerIn(manifest.callers, options.caller).scopes,
        })
  printJson(
    tools.map(({ name, description, inputSchema, outputSchema = {} }) => ({
      name,
      description,
      inputSchema,
      outputSchema,
    })),
  )
}
