// The least that any handler could do: zod alone.
import { lookup, lookupInput, lookupOutput } from '../project/functions/_orders.ts'

export const handler = async ({ body }: { body: string }): Promise<object> =>
  lookupOutput.parse(lookup(lookupInput.parse(JSON.parse(body))))
