import { startServer } from './http.ts'

/**
 * Stands between the functions and dynalite. `fault(request)` may answer `refuse` (the request never arrives), `lose`
 * (it arrives, but its answer does not) or a promise of either, which delays it.
 */
export async function startLink(tablesUrl) {
  const dynamodb = async (operation, input) => {
    const headers = {
      'content-type': 'application/x-amz-json-1.0',
      'x-amz-target': `DynamoDB_20120810.${operation}`,
      'x-amz-date': '20000101T000000Z',
      authorization: 'AWS4-HMAC-SHA256 Credential=test, SignedHeaders=host, Signature=none',
    }
    const response = await fetch(tablesUrl, { method: 'POST', headers, body: JSON.stringify(input) })
    return { status: response.status, output: await response.json() }
  }

  const link = {
    requests: [],
    fault: undefined,
    /** DynamoDB gives the item that failed a condition, if asked to. dynalite does not, unless this is set. */
    returnsOldItems: false,
    dynamodb,
    async rows(TableName = 'ledger') {
      const items = []
      for (let ExclusiveStartKey; ; ) {
        const { output } = await dynamodb('Scan', { TableName, ExclusiveStartKey })
        items.push(...output.Items)
        ExclusiveStartKey = output.LastEvaluatedKey
        if (!ExclusiveStartKey) return items
      }
    },
  }

  const { url } = await startServer(async ({ headers, body }, response) => {
    const request = { operation: headers['x-amz-target'].split('.')[1], input: JSON.parse(body) }
    link.requests.push(request)
    const fault = await link.fault?.(request)
    if (fault === 'refuse') return response.destroy()

    const { status, output } = await dynamodb(request.operation, request.input).catch(() => ({}))
    if (fault === 'lose' || !status) return response.destroy()
    if (link.returnsOldItems && request.input.ReturnValuesOnConditionCheckFailure && status === 400) {
      const { TableName, Item } = request.input
      output.Item = (await dynamodb('GetItem', { TableName, Key: { pk: Item.pk, sk: Item.sk } })).output.Item
    }
    response.writeHead(status, { 'content-type': 'application/x-amz-json-1.0' }).end(JSON.stringify(output))
  })
  return Object.assign(link, { url })
}
