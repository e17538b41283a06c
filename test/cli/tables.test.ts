import { join } from 'node:path'
import { DynamoDBClient, PutItemCommand, QueryCommand } from '@aws-sdk/client-dynamodb'
import { ClassicLevel } from 'classic-level'
import { expect, onTestFinished, test, vi } from 'vitest'
import { startTables } from '../../dist/cli/local/tables.js'
import { createProject } from '../support/project.ts'

test('a query of the local tables leaves no iterator open, whether it reads to the end or not', async () => {
  const tables = await startTables(join(createProject(null).root, 'tables'))
  onTestFinished(() => tables.stop())
  const credentials = { accessKeyId: 'local', secretAccessKey: 'local' }
  const client = new DynamoDBClient({ endpoint: tables.url, region: 'us-east-1', credentials })
  for (let index = 0; index < 50; index++)
    await client.send(new PutItemCommand({ TableName: 'store', Item: { pk: { S: 'a' }, sk: { S: `${index}` } } }))

  const opened = vi.spyOn(ClassicLevel.prototype, 'values')
  const query = {
    TableName: 'store',
    KeyConditionExpression: 'pk = :a',
    ExpressionAttributeValues: { ':a': { S: 'a' } },
  }
  for (const Limit of [1, 100])
    expect((await client.send(new QueryCommand({ ...query, Limit }))).Count).toBe(Math.min(Limit, 50))

  expect(opened).toHaveBeenCalledTimes(2)
  for (const { value } of opened.mock.results)
    await expect(value.next()).rejects.toMatchObject({ code: 'LEVEL_ITERATOR_NOT_OPEN' })
})
