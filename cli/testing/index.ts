export type { Envelope } from '../../shared/router/envelope.ts'
export { startTools, type TestTools } from './tools.ts'
