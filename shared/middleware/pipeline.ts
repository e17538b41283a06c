import type { ToolEvent } from '../call/call.ts'
import { parseCallId, requestIdOf } from '../call/identity.ts'
import { type Outcome, rejected } from '../call/outcome.ts'
import type { Entry } from '../ledger/ledger.ts'
import { logAs } from '../log/current.ts'
import { ledgerNameOf } from '../manifest.ts'
import type { Tool } from '../tool/tool.ts'
import { approval } from './approval.ts'
import { authorize, requirePresentName, requireScopes } from './authorize.ts'
import { configure } from './configure.ts'
import { execute } from './execute.ts'
import { idempotency } from './idempotency.ts'
import { identify } from './identify.ts'
import { log } from './log.ts'
import { compose, type Handler, ledgerOf, type Middleware, type Services } from './middleware.ts'
import { checkOutput } from './output.ts'
import { afterCrash, unlessRecorded } from './recall.ts'
import { reconcile } from './reconcile.ts'
import { redact } from './redact.ts'
import { takeRepeatedArguments } from './repeat.ts'
import { rekey, resolve, resume, takeLease } from './stored.ts'
import { timeout } from './timeout.ts'
import { validate } from './validate.ts'

/** The one way to a tool's `execute`, for every door and every format. Outcomes come back through it in reverse. */
const run = compose([redact, timeout, checkOutput], execute)

const admission = [requirePresentName, validate, configure, authorize, approval, identify].map(unlessRecorded)

/** After a crash only the ledger's word counts. These steps are there for the business key, where they still give one. */
const asFarAsItGoes =
  (check: Middleware): Middleware =>
  async (call, next) => {
    let passed = call
    await check(call, async (checked) => {
      passed = checked
      return { status: 'running' }
    })
    return next(passed)
  }

const FROM_REQUEST = {
  call: compose([log, requireScopes, takeRepeatedArguments, ...admission, idempotency], run),
  // Without `authorize`, which may be what killed the process.
  inquest: compose(
    [log, requireScopes, takeRepeatedArguments, ...[validate, configure].map(asFarAsItGoes)],
    afterCrash,
  ),
}

/** A stored call has been through all that comes before `idempotency` already. */
function fromRecord(event: Exclude<ToolEvent, { delivery: unknown }>, entry: Entry): Handler {
  switch (event.kind) {
    case 'run':
      return compose([takeLease(entry)], run)
    case 'resume':
      return resume(entry, event)
    case 'resolve':
      return resolve(entry, event)
    case 'reconcile':
      return reconcile(entry)
    case 'rekey':
      return rekey(entry)
  }
}

export async function handle(event: ToolEvent, tool: Tool, services: Services): Promise<Outcome> {
  if ('delivery' in event) {
    const id = event.callId ?? requestIdOf({ ...event.delivery, tool: ledgerNameOf(tool) })
    return FROM_REQUEST[event.kind]({
      ...event.delivery,
      calledAs: event.delivery.tool,
      tool,
      services,
      id,
      logger: logAs(tool.name, id),
    })
  }

  const { callId: id, deliveryId } = event
  const logger = logAs(tool.name, id)
  const entry = parseCallId(id)?.tool === ledgerNameOf(tool) && (await ledgerOf({ tool, services }).read(id))
  if (!entry) return rejected('unknown_call', 'There is no such call')
  const { caller, user, sessionId } = entry.record
  const call = { caller, user, sessionId, arguments: '', deliveryId, tool, services, id, logger }
  return compose([log, configure], fromRecord(event, entry))(call)
}
