import { defineConfig } from 'pertool'

export default defineConfig({
  name: 'desk',
  callers: {
    agent: { scopes: ['tickets:close'] },
    operator: { operator: true },
  },
  platforms: { agentworks: { caller: 'agent' } },
})
