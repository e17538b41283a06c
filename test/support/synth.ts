import { expect } from 'vitest'
import { pertool } from './cli.ts'

/** Runs `pertool synth`, and gives ways to look into the stack's template. */
export async function synth(project, stack, args = []) {
  expect(await pertool(project, ['synth', ...args])).toMatchObject({ code: 0 })
  const text = project.read(`cdk.out/${stack}.template.json`)
  const { Resources, Outputs } = JSON.parse(text)
  const all = (type) =>
    Object.entries(Resources).flatMap(([id, resource]) => (resource.Type === type ? [{ id, ...resource }] : []))

  function lambda(description) {
    const { Properties } = all('AWS::Lambda::Function').find((each) =>
      each.Properties.Description.includes(description),
    )
    const role = Resources[Properties.Role['Fn::GetAtt'][0]].Properties
    const statements = role.Policies.flatMap(({ PolicyDocument }) => PolicyDocument.Statement)
    const allowed = (service) => statements.filter(({ Action }) => [Action].flat()[0].startsWith(`${service}:`))
    return { ...Properties, role, statements, allowed }
  }
  return { text, Resources, Outputs, all, lambda }
}
