import type { VNode } from 'preact'
import { own } from '../../../../shared/json/json.ts'
import type { Envelope } from '../../../../shared/router/envelope.ts'
import { useText } from '../text/language.ts'

export const NEEDS_PERSON = ['awaiting_approval', 'suspended', 'outcome_unknown']

export const verdictOf = ({ status = '', error }: { status?: string } & Pick<Envelope, 'error'>): string =>
  error?.code ?? status

export function toneOf(verdict: string): string {
  if (verdict === 'succeeded') return 'good'
  if (verdict === 'running' || verdict === 'queued') return 'busy'
  return [...NEEDS_PERSON, 'unknown', 'undelivered'].includes(verdict) ? 'warn' : 'bad'
}

/** A call's state, or its error's code. */
export const Verdict = ({ of }: { of: string }): VNode => (
  <span class={`badge ${toneOf(of)}`}>{own(useText().states, of) ?? of}</span>
)
