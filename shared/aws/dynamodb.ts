import { type AttributeValue, DynamoDBClient } from '@aws-sdk/client-dynamodb'
import { inTime, QUICK_CLIENT, type TimeLeft } from './client.ts'

export type Item = Record<string, AttributeValue>

/** The ledger and the store share one client, and so one connection. */
export const dynamodb = new DynamoDBClient(QUICK_CLIENT)

export type Sender = Pick<DynamoDBClient, 'send'>

/** The client, with every request given up on before the invocation's time is. */
export const dynamodbWithin = (timeLeft: TimeLeft): Sender => ({
  send: (command: never) => inTime(timeLeft, (options) => dynamodb.send(command, options)),
})
