import { expect, test } from 'vitest'
import { waysOut } from '../../dist/cli/verify/reach.js'
import { createProject } from '../support/project.ts'

const project = createProject(undefined, { 'functions/_send.ts': 'export const send = fetch' })
const code = { imports: [`import run from './functions/tool.ts'`], expression: 'run' }

test.each([
  [`export default (store) => store.fetch('fetch it')`, []],
  [`import type { Stripe } from 'stripe'; import { hash } from 'node:crypto'; export default hash`, []],
  [`import { BaseTool } from '../base-tool'; export default BaseTool`, []],
  [`import { send } from './_send.ts'; export default send`, ['fetch']],
  [`export default () => globalThis['fet' + 'ch']`, ['globalThis']],
  [`import Stripe from 'stripe'; export default Stripe`, ['stripe']],
  [`import { createClient } from 'pertool/client'; export default createClient`, ['pertool/client']],
  [`export default () => import('node:https')`, ['node:https']],
  [`export default () => require('child_process')`, ['child_process']],
  [`export default (name) => import(name)`, ['a computed import']],
  [`export default (name) => require(name)`, ['a computed import']],
  [`import { apiCall as post } from 'pertool/aweeclaw'; export default post`, ['api_call']],
  [`import { webSearch } from 'pertool/aweeclaw'; export default webSearch`, ['web_search']],
  [`import * as all from 'pertool/aweeclaw'; export default (name) => all[name]`, ['any executor']],
  [`export default (`, ['code that verify cannot read']],
])('%s has the ways out %j', async (source, ways) => {
  project.write('functions/tool.ts', source)

  expect(await waysOut(project.root, { code })).toEqual(ways)
})
