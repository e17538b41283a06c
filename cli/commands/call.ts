import { randomUUID } from 'node:crypto'
import { text } from 'node:stream/consumers'
import type { Where } from '../target/deployment.ts'
import { report, senderTo, untilEnded } from '../target/requests.ts'
import { agentOf, withTarget } from '../target/target.ts'

interface Options extends Where {
  key?: string
  caller?: string
  user?: string
  session?: string
  json?: boolean
}

export async function call(tool: string, json: string | undefined, options: Options): Promise<void> {
  const body = json === '-' ? await text(process.stdin) : json
  const { key = randomUUID(), user, session } = options
  await withTarget(process.cwd(), options, async (target) => {
    const send = await senderTo(target, options.caller ?? agentOf(target.callers), { key, user, session })
    report(await untilEnded(send, await send('POST', `/tools/${encodeURIComponent(tool)}`, body)), options)
  })
}
