export { Pertool, type PertoolProps } from './pertool.ts'
