import { defineConfig } from 'pertool'

export default defineConfig({
  // This names the stack. After the first deploy, a new name is a new stack.
  name: '<name>',
  callers: {
    agent: {},
    operator: { operator: true },
  },
})
