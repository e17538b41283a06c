import { GetItemCommand, PutItemCommand, QueryCommand } from '@aws-sdk/client-dynamodb'
import { isNamed, type TimeLeft } from '../aws/client.ts'
import { dynamodbWithin, type Item, type Sender } from '../aws/dynamodb.ts'
import { OPEN_INDEX } from '../aws/tables.ts'
import { randomUUID } from '../crypto.ts'
import { setting } from '../environment.ts'
import { MAX_ITEM_VALUE_BYTES } from '../limits.ts'
import { Chunks } from './chunks.ts'
import { Ledger } from './ledger.ts'
import { FORMAT } from './record.ts'
import { Replays } from './replays.ts'
import type { Listed, Listing, Row, RowKey, Rows, Write, Written } from './rows.ts'

export const openRows = (timeLeft: TimeLeft): Rows =>
  new DynamoRows(setting('PERTOOL_LEDGER_TABLE'), dynamodbWithin(timeLeft))

const replays = new Replays()

/** For a tool's process. */
export const openLedger = (timeLeft: TimeLeft): Ledger => new Ledger(openRows(timeLeft), Date.now, replays)

export class DynamoRows implements Rows {
  readonly #table: string
  readonly #client: Sender
  readonly #chunks: Chunks

  constructor(table: string, client: Sender) {
    this.#table = table
    this.#client = client
    this.#chunks = new Chunks(table, client)
  }

  async get<T>(key: RowKey): Promise<Row<T> | undefined> {
    const item = await this.#getItem(key)
    return item && this.#decode(key, item)
  }

  async put<T>(key: RowKey, { value, over, expiresAt, listing }: Write<T>): Promise<Written<T>> {
    const stamp = randomUUID()
    const json = JSON.stringify(value)
    const isLarge = Buffer.byteLength(json) > MAX_ITEM_VALUE_BYTES
    // Don't upload a duplicate's megabyte only to hear that the call exists.
    const existing = isLarge && !over ? await this.get<T>(key) : undefined
    if (existing) return { written: false, row: existing }

    const expires: Item = expiresAt === undefined ? {} : { expires: { N: String(Math.ceil(expiresAt / 1000)) } }
    const row = { value, stamp, chunks: isLarge ? await this.#chunks.write(key, stamp, json, expires) : undefined }
    const body: Item = row.chunks ? { chunks: { N: String(row.chunks) } } : { json: { S: json } }
    const item = {
      ...itemKey(key),
      format: { N: String(FORMAT) },
      stamp: { S: stamp },
      ...body,
      ...expires,
      ...(listing && listingItem(listing)),
    }

    const current = await this.#putItem(key, item, over?.stamp)
    // The SDK resends a write whose answer was lost, and the condition then fails on that write's own item.
    if (current?.stamp?.S === stamp) {
      if (over) await this.#chunks.discard(key, over)
      return { written: true, row }
    }
    await this.#chunks.discard(key, row)
    return { written: false, row: current && (await this.#decode<T>(key, current)) }
  }

  async *list(list: string, { after, dueBy }: Parameters<Rows['list']>[1]): AsyncIterable<Listed> {
    let start: Item | undefined = after && { ...itemKey(after), open: { S: list }, place: { S: after.place } }
    do {
      const command = new QueryCommand({
        TableName: this.#table,
        IndexName: OPEN_INDEX.name,
        KeyConditionExpression: '#open = :list',
        FilterExpression: dueBy === undefined ? undefined : 'due <= :due',
        ExpressionAttributeNames: { '#open': OPEN_INDEX.partitionKey },
        ExpressionAttributeValues: {
          ':list': { S: list },
          ...(dueBy !== undefined && { ':due': { N: String(dueBy) } }),
        },
        ExclusiveStartKey: start,
      })
      const { Items = [], LastEvaluatedKey } = await this.#client.send(command)
      for (const { pk, sk, place, due } of Items) {
        yield { list, pk: pk?.S ?? '', sk: sk?.S ?? '', place: place?.S ?? '', dueAt: Number(due?.N) }
      }
      start = LastEvaluatedKey
    } while (start)
  }

  /** Gives the item that is there afterwards, whoever wrote it. */
  async #putItem(key: RowKey, item: Item, expectedStamp: string | undefined): Promise<Item | undefined> {
    const command = new PutItemCommand({
      TableName: this.#table,
      Item: item,
      ConditionExpression: expectedStamp ? 'stamp = :stamp' : 'attribute_not_exists(pk)',
      ExpressionAttributeValues: expectedStamp ? { ':stamp': { S: expectedStamp } } : undefined,
      ReturnValuesOnConditionCheckFailure: 'ALL_OLD',
    })
    try {
      await this.#client.send(command)
      return item
    } catch (error) {
      if (!isNamed(error, 'ConditionalCheckFailedException')) throw error
      return (error as { Item?: Item }).Item ?? this.#getItem(key)
    }
  }

  async #getItem(key: RowKey): Promise<Item | undefined> {
    const command = new GetItemCommand({ TableName: this.#table, Key: itemKey(key), ConsistentRead: true })
    return (await this.#client.send(command)).Item
  }

  async #decode<T>(key: RowKey, item: Item): Promise<Row<T> | undefined> {
    if (Number(item.format?.N) !== FORMAT) {
      throw new Error(`The ledger row ${key.pk} has format ${item.format?.N}, but this pertool reads format ${FORMAT}`)
    }
    const stamp = item.stamp?.S ?? ''
    const chunks = item.chunks && Number(item.chunks.N)
    const json = chunks ? await this.#chunks.read(key, stamp, chunks) : item.json?.S
    if (json !== undefined) return { value: JSON.parse(json), stamp, chunks }

    // TTL deletes a row's items one by one, so an expired row can outlast its chunks.
    if (Number(item.expires?.N) * 1000 <= Date.now()) return { value: { expiresAt: 0 } as T, stamp, chunks }
    // Otherwise a later write has replaced the row, and taken its chunks away, since it was read.
    const latest = await this.#getItem(key)
    if (latest?.stamp?.S === stamp) throw new Error(`The ledger row ${key.pk} has lost part of its value`)
    return latest && this.#decode(key, latest)
  }
}

const itemKey = ({ pk, sk }: RowKey): Item => ({ pk: { S: pk }, sk: { S: sk } })

const listingItem = ({ list, place, dueAt }: Listing): Item => ({
  open: { S: list },
  place: { S: place },
  due: { N: String(dueAt) },
})
