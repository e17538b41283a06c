import type { VNode } from 'preact'
import { useState } from 'preact/hooks'
import { revealed } from '../json.ts'
import { useText } from '../text/language.ts'

/** Past this, colouring would be slower than it is worth. */
const MAX_COLOURED = 50_000
const TOKENS = /("(?:[^"\\\n]|\\.)*":?|(?<=^| )(?:-?\d[\d.eE+-]*|true|false|null)(?=,?$))/m

const kindOf = (token: string): string => (token.endsWith(':') ? 'key' : token.startsWith('"') ? 'string' : 'literal')

/** JSON or any other text, whole, and never as markup. */
export function Code({ text, label }: { text: string; label: string }): VNode {
  const shown = revealed(text)
  const parts = shown.length > MAX_COLOURED ? [shown] : shown.split(TOKENS)
  return (
    <figure class="code" aria-label={label}>
      <pre>{parts.map((part, index) => (index % 2 ? <span class={kindOf(part)}>{part}</span> : part))}</pre>
      <CopyButton get={async () => text} />
    </figure>
  )
}

export function CopyButton({ get, label }: { get(): Promise<string | undefined>; label?: string }): VNode {
  const text = useText()
  const [said, setSaid] = useState<string>()
  async function copy(): Promise<void> {
    const copied = await get()
    if (copied === undefined) return
    setSaid(
      await navigator.clipboard.writeText(copied).then(
        () => text.copied,
        () => text.notCopied,
      ),
    )
    setTimeout(() => setSaid(undefined), 1500)
  }
  return (
    <button type="button" class="copy" onClick={copy} aria-live="polite">
      {said ?? label ?? text.copy}
    </button>
  )
}
