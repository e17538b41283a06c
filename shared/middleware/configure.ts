import { describeIssues } from '../call/errors.ts'
import { rejected } from '../call/outcome.ts'
import { mapStrings } from '../json/json.ts'
import { fillSecrets } from '../tool/template.ts'
import type { Middleware } from './middleware.ts'

/** Gives the call its secrets and its config. Before the claim, so that a missing secret leaves no record. */
export const configure: Middleware = async (call, next) => {
  const { tool, services } = call
  const secrets: Record<string, string> = {}
  if (services.secrets) {
    const values = await Promise.all(tool.secrets.map((name) => services.secrets?.get(name)))
    const unset = tool.secrets.filter((_, index) => values[index] === undefined)
    if (unset.length > 0) return services.secrets.notConfigured(unset)
    for (const [index, name] of tool.secrets.entries()) secrets[name] = values[index] as string
  }

  const filled = mapStrings(tool.config ?? {}, (text) => fillSecrets(text, secrets))
  const config = (await tool.validators.configSchema?.check(filled)) ?? { value: filled }
  if (config.issues) {
    const issues = describeIssues(config.issues)
    return rejected('not_configured', `With its secrets filled in, the config of ${tool.name} is invalid. ${issues}`)
  }
  return next({ ...call, secrets, config: config.value })
}
