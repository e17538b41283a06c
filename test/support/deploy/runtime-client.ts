import { spawn } from 'node:child_process'
import { randomUUID } from 'node:crypto'
import { EventEmitter, on, once } from 'node:events'
import { startServer } from '../http.ts'
import { atEnd } from '../project.ts'
import { ACCOUNT, REGION } from './account.ts'

/** Stands in for a function's pool: one process of AWS's own `aws-lambda-ric`, from the PATH, and its Runtime API. */
export async function startRuntimeClient({ folder, environment, timeoutSeconds }, onLog) {
  const events = new EventEmitter()
  const invocations = on(events, 'invocation')
  const api = await startServer(async ({ url, body }, response) => {
    if (url.endsWith('/invocation/next')) {
      const [id, payload] = (await invocations.next()).value
      const headers = {
        'content-type': 'application/json',
        'lambda-runtime-aws-request-id': id,
        'lambda-runtime-deadline-ms': Date.now() + timeoutSeconds * 1000,
        'lambda-runtime-invoked-function-arn': `arn:aws:lambda:${REGION}:${ACCOUNT}:function:${environment.AWS_LAMBDA_FUNCTION_NAME}`,
      }
      return response.writeHead(200, headers).end(payload)
    }
    const [id, kind] = url.split('/').slice(-2)
    events.emit(id, { payload: body, failed: kind === 'error' })
    response.writeHead(202).end()
  })

  const env = { ...environment, PATH: process.env.PATH, AWS_LAMBDA_RUNTIME_API: new URL(api.url).host }
  const child = spawn('aws-lambda-ric', [environment._HANDLER], { cwd: folder, env })
  await once(child, 'spawn')
  for (const output of [child.stdout, child.stderr]) output.setEncoding('utf8').on('data', onLog)
  const exited = once(child, 'close').then(() => [{ payload: '{}', failed: true }])
  const stop = () => {
    child.kill('SIGKILL')
    return exited
  }
  atEnd(stop)

  async function invoke(payload) {
    const id = randomUUID()
    events.emit('invocation', id, payload)
    return (await Promise.race([once(events, id), exited]))[0]
  }
  return { invoke, stop, pid: child.pid }
}
