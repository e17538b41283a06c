import { cpSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { BENCH } from '../harness.ts'

/** The benchmark's two tools, and as many more as make up the count: each with a schema of its own, and half of them writes. */
export function createProject(root: string, toolCount: number): string {
  cpSync(join(BENCH, 'speed/project'), root, { recursive: true })
  for (let index = 2; index < toolCount; index++) {
    const source = `
      import { defineTool } from 'pertool'
      import * as z from 'zod'
      export default defineTool({
        name: 'tool_${index}',
        description: 'Does the job number ${index}, for a customer. Use it when that job is asked for by name.',
        inputSchema: z.object({ customer_id: z.string().describe('Whom it is for'), count_${index}: z.int().optional() }),
        outputSchema: z.object({ said: z.string() }),
        effect: '${index % 2 ? 'write' : 'read'}',
        execute: () => ({ said: 'as written' }),
      })`
    writeFileSync(join(root, `functions/tool-${index}.ts`), source)
  }
  return root
}
