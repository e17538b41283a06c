import { read } from '../schema/read.ts'
import type { Middleware } from './middleware.ts'

export const validate: Middleware = async (call, next) => {
  const { tool, logger } = call
  const reading = await read(call.arguments, tool.validators.inputSchema, `arguments for ${tool.name}`, logger)
  return 'error' in reading ? reading : next({ ...call, repaired: reading.repaired, input: reading.value })
}
