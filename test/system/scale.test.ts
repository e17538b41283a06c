import { expect, test } from 'vitest'
import { templatesIn } from '../support/app.ts'
import { pertool } from '../support/cli.ts'
import { config, createProject, toolSource } from '../support/project.ts'

/** Half are writes, each with a store and one of 50 secrets. */
const sourceOf = (index) =>
  toolSource(
    `tool_${index}`,
    `inputSchema: z.object({ id: z.string() }), ${index % 2 ? `effect: 'write', store: 's${index}', secrets: ['KEY_${index % 100}']` : ''}`,
  )

test("500 tools synthesize within CloudFormation's, IAM's and Lambda's quotas, with progress shown", async () => {
  const files = Object.fromEntries(
    Array.from({ length: 500 }, (_, index) => [`functions/t${index}.ts`, sourceOf(index)]),
  )
  const project = createProject(null, { ...files, ...config({ name: 'a-name-of-20-letters' }) })
  expect(await pertool(project, ['synth', '--stage', 'production'])).toMatchObject({
    code: 0,
    stderr: expect.stringContaining('Bundled 250 of 500'),
  })

  const templates = templatesIn(project, 'cdk.out')
  const resources = templates.flatMap(({ Resources }) => Object.values(Resources))
  const all = (type) => resources.filter(({ Type }) => Type === type).map(({ Properties }) => Properties)
  expect([templates.length, all('AWS::Lambda::Function').length]).toEqual([17, 502])
  expect(resources.length).toBeLessThanOrEqual(2500)
  for (const { Resources, Parameters = {}, Outputs = {}, text } of templates) {
    expect(Object.keys(Resources).length).toBeLessThanOrEqual(500)
    expect(Math.max(Object.keys(Parameters).length, Object.keys(Outputs).length)).toBeLessThanOrEqual(200)
    expect(Buffer.byteLength(text)).toBeLessThanOrEqual(1_000_000)
  }
  for (const { Policies } of all('AWS::IAM::Role')) expect(JSON.stringify(Policies).length).toBeLessThanOrEqual(10_240)
  for (const { FunctionName = '', Environment = {} } of all('AWS::Lambda::Function')) {
    expect(FunctionName.length).toBeLessThanOrEqual(64)
    expect(JSON.stringify(Environment).length).toBeLessThanOrEqual(4096)
  }

  const root = templates.find(({ file }) => !file.includes('.nested.'))
  const router = Object.values(root.Resources).find(({ Properties }) =>
    Properties?.Description?.startsWith('The router'),
  )
  expect(router.DependsOn.filter((id) => root.Resources[id].Type === 'AWS::CloudFormation::Stack')).toHaveLength(16)
})

test('past 80 tools every function moves under a new name, and after that none moves again', async () => {
  const many = (count) => `
    import { defineTool } from 'pertool'
    const execute = () => 'ok'
    export default Array.from({ length: ${count} }, (_, index) => defineTool({ name: 't' + index, effect: 'read', execute }))`
  const project = createProject(null, config({ name: 'shop' }))
  async function placesWith(count) {
    project.write('functions/many.ts', many(count))
    await pertool(project, ['synth'])
    const places = templatesIn(project, 'cdk.out').flatMap(({ file, Resources }) =>
      Object.entries(Resources).flatMap(([id, { Properties }]) =>
        Properties?.FunctionName?.startsWith?.('shop-dev_') ? [{ file, id, name: Properties.FunctionName }] : [],
      ),
    )
    expect(places).toHaveLength(count)
    return places
  }
  const [together, apart, more] = [await placesWith(80), await placesWith(81), await placesWith(90)]
  expect(new Set(together.map(({ file }) => file)).size).toBe(1)
  expect(apart.filter(({ name }) => together.some((old) => old.name === name))).toEqual([])
  expect(more).toEqual(expect.arrayContaining(apart))
})
