import { modelSchemaOf } from '../../shared/model/contract.ts'
import { portableSchema } from '../../shared/schema/portable.ts'
import type { Format } from './format.ts'

export const agentworks: Format = (contracts) =>
  contracts.map((contract) => {
    const { name, description, inputSchema, outputSchema } = contract
    // modelSchemaOf puts any other result in a union, where a reference such as #/items would lead nowhere.
    const movable = outputSchema && outputSchema.type !== 'object' ? portableSchema(outputSchema) : outputSchema
    return { name, description, inputSchema, outputSchema: modelSchemaOf({ ...contract, outputSchema: movable }) }
  })
