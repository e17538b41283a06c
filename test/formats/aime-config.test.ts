import { expect, test } from 'vitest'
import { config } from '../support/project.ts'
import { startStack, unique } from '../support/stack.ts'

const tool = (id, members, exported = 'export') => `
  ${exported} class ${id} extends BaseTool {
    id = '${id}'
    inputSchema = z.object({ amount: z.number() })
    execute = ({ amount }) => { effect('${id}'); return amount }
    ${members}
  }`
const LIMIT = 'configSchema = z.object({ limit: z.coerce.number().default(100) })'
const RULE = 'requireApproval({ amount }) { return amount > this.config?.limit }'
const computed = (statement) => `
  configSchema = z.object({ mode: z.string().default('live') })
  constructor(config) { super(config); ${statement} }`
const IF_LIVE = computed("this.requireApproval = config?.mode === 'live'")
const ONLY_IF_LIVE = computed("if (config?.mode === 'live') this.requireApproval = true")

const app = await startStack(null, {
  '.env': 'LIMIT=100\nLIVE=live\nTRIAL=trial\nBANK_URL=https://bank.example',
  ...config({
    tools: {
      FromSecret: { config: { limit: '{{env:LIMIT}}' } },
      Live: { config: { mode: '{{env:LIVE}}' } },
      Trial: { config: { mode: '{{env:TRIAL}}' } },
      Unforeseen: { config: { mode: '{{env:LIVE}}' } },
      Waived: { config: { mode: '{{env:LIVE}}' }, requireApproval: false },
      OwnConfig: { config: { note: 'mine' } },
      Capped: { config: { url: '{{env:BANK_URL}}' } },
    },
  }),
  'functions/tools.ts': `
    import { BaseTool, BaseToolkit } from 'pertool/aime'
    import * as z from 'zod'
    import { effect } from './_probe.ts'
    ${tool('Method', `${LIMIT}; ${RULE}`)}
    ${tool('Arrow', `${LIMIT}; requireApproval = ({ amount }) => amount > this.config?.limit`)}
    ${tool('JsonSchema', `configSchema = { type: 'object', properties: { limit: { type: 'number', default: 100 } } }; ${RULE}`)}
    ${tool('FromSecret', `${LIMIT}; ${RULE}`)}
    ${tool('Instance', `configSchema = z.object({ limit: z.number().default(9000) }); ${RULE}`, '')}
    export const instance = new Instance({ limit: 100 })
    ${tool('Child', RULE, '')}
    export class Kit extends BaseToolkit {
      id = 'Kit'
      ${LIMIT}
      constructor(config) { super([new Child()], config) }
    }
    ${tool('Computed', IF_LIVE)}
    ${tool('Conditional', ONLY_IF_LIVE)}
    ${tool('Live', IF_LIVE)}
    ${tool('Trial', IF_LIVE)}
    ${tool('Unforeseen', ONLY_IF_LIVE)}
    ${tool('Waived', ONLY_IF_LIVE)}
    ${tool('OwnConfig', '', '')}
    export class LiveKit extends BaseToolkit {
      id = 'LiveKit'
      configSchema = z.object({ mode: z.string().default('live') })
      constructor(config) { super([new OwnConfig()], config); this.requireApproval = config?.mode === 'live' }
    }
    export class Capped extends BaseTool {
      id = 'Capped'
      configSchema = z.object({ url: z.url(), limit: z.number().default(100) })
      inputSchema = z.object({ amount: z.number().refine((amount) => !(amount > this.config?.limit)) })
      execute = ({ amount }) => effect('Capped') && amount
      toModelOutput(amount) { return [amount, this.config.limit, this.config.url.length].join() }
    }`,
})

const pay = (name, amount) => app.call(name, { amount }, { key: unique() })

test.each(['Method', 'Arrow', 'JsonSchema', 'FromSecret', 'Instance', 'Child'])(
  "%s's rule sees the limit in its config, from the first call on",
  async (name) => {
    expect((await pay(name, 5000)).status).toBe('awaiting_approval')
    expect(app.effects(name)).toEqual([])
    expect((await pay(name, 50)).status).toBe('succeeded')
  },
)

test.each(['Computed', 'Conditional', 'Live', 'OwnConfig'])(
  '%s is held, as a constructor works out from the config',
  async (name) => {
    expect((await pay(name, 1)).status).toBe('awaiting_approval')
    expect(app.effects(name)).toEqual([])
  },
)

test.each(['Trial', 'Waived'])('%s needs no approval', async (name) => {
  expect((await pay(name, 1)).status).toBe('succeeded')
})

test('a tool that asks for approval only once it has its secrets does not run, and says how to mend that', async () => {
  expect((await pay('Unforeseen', 1)).error.message).toContain('always set requireApproval')
  expect(app.effects('Unforeseen')).toEqual([])
})

test("a schema's refinement and toModelOutput see the config too", async () => {
  expect((await pay('Capped', 5000)).error.code).toBe('invalid_arguments')
  expect(app.effects('Capped')).toEqual([])
  expect((await app.interrupt('Capped', { amount: 5 })).data).toBe('5,100,20')
})
