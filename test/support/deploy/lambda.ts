import { Pool } from '../../../dist/cli/local/pool.js'
import { Reaper } from '../../../dist/cli/local/reaper.js'
import { sendJson, startServer } from '../http.ts'
import { atEnd } from '../project.ts'
import { REGION } from './account.ts'
import { accessOf, allows } from './iam.ts'

/** Fetches a function's code when it is first invoked, which most of a large project's never are. */
class LazyPool extends Pool {
  #unpack

  constructor(unpack, ...rest: ConstructorParameters<typeof Pool>) {
    super(...rest)
    this.#unpack = unpack
  }

  override async invoke(payload) {
    await this.#unpack()
    return super.invoke(payload)
  }
}

/**
 * What moto lacks: it runs the deployed functions, and holds each to its role. They reach AWS through `url`, where a
 * function's access key id is its name. `requests` keeps what each asked for, and whether it was allowed.
 */
export async function startLambda(account) {
  const reaper = new Reaper()
  const requests = []
  const logs = []
  let functions = []
  const named = (name) => functions.find(({ FunctionName }) => FunctionName === name)
  const stopPools = () => Promise.all(functions.map(({ pool }) => pool.stop()))
  atEnd(() => stopPools().then(() => reaper.stop()))

  async function invoke(arn, { headers, body }, response) {
    const [name, alias] = arn.split(':').slice(6)
    const exists = named(name) && (!alias || (await account.aliasesOf(name)).some(({ Name }) => Name === alias))
    if (!exists) return sendJson(response, { __type: 'ResourceNotFoundException' }, 404)
    const running = named(name).pool.invoke(body)
    if (headers['x-amz-invocation-type'] === 'Event') return response.writeHead(202).end()
    const { payload, failed } = await running
    response.writeHead(200, failed && { 'x-amz-function-error': 'Unhandled' }).end(payload)
  }

  async function forward({ url, method, headers, bytes }, response) {
    const kept = ['authorization', 'content-type', 'x-amz-target'].map((name) => [name, headers[name]])
    const reply = await fetch(account.url + url, { method, headers: kept, body: bytes })
    response.writeHead(reply.status, { 'content-type': 'application/x-amz-json-1.0' }).end(await reply.text())
  }

  // One at a time, because moto's conditional writes are not atomic.
  let turn = Promise.resolve()
  const { url } = await startServer((request, response) => {
    const caller = named(/Credential=([^/]+)\//.exec(request.headers.authorization)[1])
    const access = accessOf(request)
    const isAllowed = allows(caller.statements, access)
    requests.push({ by: caller.Description, ...access, isAllowed })
    if (!isAllowed) return sendJson(response, { __type: 'AccessDeniedException', message: access.action }, 400)
    if (access.action === 'lambda:InvokeFunction') return invoke(access.resource, request, response)
    turn = turn.then(() => forward(request, response)).catch(() => response.destroy())
  })

  const environmentOf = ({ FunctionName, Environment, Handler, MemorySize, folder }) => ({
    ...Environment?.Variables,
    _HANDLER: Handler,
    LAMBDA_TASK_ROOT: folder,
    AWS_LAMBDA_FUNCTION_NAME: FunctionName,
    AWS_LAMBDA_FUNCTION_VERSION: '$LATEST',
    AWS_LAMBDA_FUNCTION_MEMORY_SIZE: String(MemorySize),
    AWS_LAMBDA_LOG_GROUP_NAME: 'group',
    AWS_LAMBDA_LOG_STREAM_NAME: 'stream',
    AWS_REGION: REGION,
    AWS_ACCESS_KEY_ID: FunctionName,
    AWS_SECRET_ACCESS_KEY: 'testing',
    AWS_SESSION_TOKEN: 'testing',
    AWS_ENDPOINT_URL: url,
    AWS_EC2_METADATA_DISABLED: 'true',
  })

  return {
    url,
    requests,
    logs,
    /** By its description, such as `The tool refund` or `The router`. */
    find: (text) => functions.find(({ Description }) => `${Description} `.startsWith(`${text} `)),
    /** Starts afresh from what is deployed, so nothing is remembered but what AWS holds. */
    async load(stack) {
      await stopPools()
      functions = (await account.functionsOf(stack)).map((each) => {
        const settings = { folder: each.folder, timeoutSeconds: each.Timeout, environment: environmentOf(each) }
        return { ...each, pool: new LazyPool(each.unpack, settings, reaper, (line) => logs.push(line)) }
      })
      return functions
    },
  }
}
