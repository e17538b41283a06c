import { isDefinedTool } from '../../../shared/tool/definition.ts'
import type { ModuleFormat } from './module.ts'

export const native: ModuleFormat = ({ value, code }) =>
  isDefinedTool(value) ? [{ definition: value, code, identity: value }] : []
