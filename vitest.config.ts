import { defineConfig } from 'vitest/config'

// Most tests build a project and start real processes, so the timeouts are only there to end a hang.
const patient = { testTimeout: 300_000, hookTimeout: 120_000, server: { deps: { external: [/\/dist\//] } } }

export default defineConfig({
  test: {
    projects: [
      {
        test: { ...patient, name: 'quick', include: ['test/**/*.test.ts'], exclude: ['test/system', 'test/fixtures'] },
      },
      { test: { ...patient, name: 'system', include: ['test/system/*.test.ts'], testTimeout: 600_000 } },
    ],
    maxWorkers: 2,
  },
})
