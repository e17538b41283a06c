import type { ToolEvent } from '../call/call.ts'
import { requestIdOf } from '../call/identity.ts'
import { type Outcome, rejected } from '../call/outcome.ts'
import type { Entry } from '../ledger/ledger.ts'
import { logAs } from '../log/current.ts'
import type { Tool } from '../tool/tool.ts'
import { approval } from './approval.ts'
import { authorize, requireScopes } from './authorize.ts'
import { configure } from './configure.ts'
import { execute } from './execute.ts'
import { idempotency, inquest, ledgerOf } from './idempotency.ts'
import { log } from './log.ts'
import { compose, type Handler, type Services } from './middleware.ts'
import { checkOutput } from './output.ts'
import { redact } from './redact.ts'
import { reconcile, resolve, resume, takeLease } from './stored.ts'
import { timeout } from './timeout.ts'
import { validate } from './validate.ts'

/** The one way to a tool's `execute`, for every door and every format. Outcomes come back through it in reverse. */
const run = compose([redact, timeout, checkOutput], execute)

const FROM_REQUEST = {
  call: compose([log, validate, requireScopes, configure, authorize, approval, idempotency], run),
  // Without `authorize`, which may be what killed the process.
  inquest: compose([log, validate, requireScopes, configure], inquest),
}

/** A stored call has been through all that comes before `idempotency` already. */
function fromRecord(event: Exclude<ToolEvent, { delivery: unknown }>, entry: Entry): Handler {
  switch (event.kind) {
    case 'run':
      return compose([takeLease(entry)], run)
    case 'resume':
      return resume(entry, event.version, event.body, event.decider)
    case 'resolve':
      return resolve(entry, event.version, event.output, event.decider)
    case 'reconcile':
      return reconcile(entry)
  }
}

export async function handle(event: ToolEvent, tool: Tool, services: Services): Promise<Outcome> {
  if ('delivery' in event) {
    const id = event.callId ?? requestIdOf(event.delivery)
    return FROM_REQUEST[event.kind]({ ...event.delivery, tool, services, id, logger: logAs(tool.name, id) })
  }

  const { callId: id, deliveryId } = event
  const logger = logAs(tool.name, id)
  const entry = await ledgerOf({ tool, services }).read(id)
  if (entry?.record.tool !== tool.name) return rejected('unknown_call', 'There is no such call')
  const { caller, user, sessionId } = entry.record
  const call = { caller, user, sessionId, arguments: '', deliveryId, tool, services, id, logger }
  return compose([log, configure], fromRecord(event, entry))(call)
}
