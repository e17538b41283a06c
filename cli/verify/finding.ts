/** Something that a check has to say. A check with nothing to say has passed. */
export interface Finding {
  readonly level: 'failed' | 'warning' | 'skipped'
  readonly message: string
  /** How to mend it, or to let it run. */
  readonly fix: string
}

const at =
  (level: Finding['level']) =>
  (message: string, fix: string): Finding => ({ level, message, fix })

export const failed = at('failed')
export const warning = at('warning')
export const skipped = at('skipped')

/** The fix for a broken promise of the pipeline, which no setting of a tool can cause. */
export const STACK_FAULT =
  "pertool should guarantee this. Look for code of the tool's that patches its process; if there is none, report a bug in pertool."
