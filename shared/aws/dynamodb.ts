import { type AttributeValue, DynamoDBClient } from '@aws-sdk/client-dynamodb'
import { QUICK_CLIENT } from './client.ts'

export type Item = Record<string, AttributeValue>

/** The ledger and the store share one client, and so one connection. */
export const dynamodb = new DynamoDBClient(QUICK_CLIENT)
