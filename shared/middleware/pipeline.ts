import { authorize, requireScopes } from './authorize.ts'
import { configure } from './configure.ts'
import { execute } from './execute.ts'
import { idempotency, inquest } from './idempotency.ts'
import { log } from './log.ts'
import { compose, type Handler } from './middleware.ts'
import { checkOutput } from './output.ts'
import { redact } from './redact.ts'
import { timeout } from './timeout.ts'
import { validate } from './validate.ts'

/** The one way to a tool's `execute`, for every door and every format. Outcomes come back through it in reverse. */
export const handleCall: Handler = compose(
  [log, validate, requireScopes, configure, authorize, idempotency, redact, timeout, checkOutput],
  execute,
)

/** Finds what became of a delivery whose process died. It leaves out `authorize`, which may be what killed it. */
export const handleInquest: Handler = compose([log, validate, requireScopes, configure], inquest)
