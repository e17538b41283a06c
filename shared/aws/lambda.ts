import { InvokeCommand, LambdaClient } from '@aws-sdk/client-lambda'
import { setting } from '../environment.ts'
import { LIVE_ALIAS } from '../manifest.ts'
import type { Invocation, Invoke } from '../router/dispatch.ts'
import { inTime, type TimeLeft } from './client.ts'

/** The SDK must not retry by itself: only the dispatcher knows what a second invocation would mean. */
const client = new LambdaClient({ maxAttempts: 1, requestHandler: { connectionTimeout: 3000 } })

export const invoker =
  (timeLeft: TimeLeft): Invoke =>
  async (tool, event) => {
    const command = new InvokeCommand({
      FunctionName: setting('PERTOOL_FUNCTION_PREFIX') + tool.functionName,
      Qualifier: tool.provisioned ? LIVE_ALIAS : undefined,
      Payload: JSON.stringify(event),
    })
    try {
      const { FunctionError, Payload } = await inTime(timeLeft, (options) => client.send(command, options))
      // The payload of a function error is left unread: it has not been through the tool's redactor.
      if (FunctionError) return { result: 'died' }
      return { result: 'answered', outcome: JSON.parse(Payload?.transformToString() ?? '') }
    } catch (error) {
      return { result: resultOf(error as SdkError), error }
    }
  }

type SdkError = { code?: string; $metadata?: { httpStatusCode?: number } }

function resultOf({ code = '', $metadata }: SdkError): Exclude<Invocation['result'], 'answered' | 'died'> {
  const status = $metadata?.httpStatusCode ?? 0
  if (status === 429) return 'throttled'
  const neverConnected = ['ECONNREFUSED', 'ENOTFOUND', 'EAI_AGAIN'].includes(code)
  return neverConnected || (status >= 400 && status < 500) ? 'refused' : 'lost'
}
