// The least that any handler could do: zod, and three bare HTTPS requests that are not even signed.
// They stand for a pointer, a claim and a result.
import { request } from 'node:https'
import { refund, refundInput, refundOutput } from '../project/functions/_orders.ts'

const { AWS_ENDPOINT_URL = '', IDEMPOTENCY_TABLE } = process.env

const headers = {
  'content-type': 'application/x-amz-json-1.0',
  'x-amz-target': 'DynamoDB_20120810.PutItem',
  'x-amz-date': '20000101T000000Z',
  authorization: 'AWS4-HMAC-SHA256 Credential=local, SignedHeaders=host, Signature=none',
}

const put = (key: string, value: object): Promise<void> =>
  new Promise((resolve, reject) => {
    const Item = { pk: { S: key }, sk: { S: 'floor' }, json: { S: JSON.stringify(value) } }
    request(AWS_ENDPOINT_URL, { method: 'POST', headers }, (response) =>
      response.resume().on('end', response.statusCode === 200 ? resolve : reject),
    )
      .on('error', reject)
      .end(JSON.stringify({ TableName: IDEMPOTENCY_TABLE, Item }))
  })

export async function handler({ body }: { body: string }): Promise<object> {
  const input = refundInput.parse(JSON.parse(body))
  await put(`pointer-to-${input.order_id}`, { id: input.order_id })
  await put(input.order_id, input)
  const output = refundOutput.parse(refund(input))
  await put(input.order_id, output)
  return output
}
