import { digest } from '../json/digest.ts'
import { toPlain } from '../json/plain.ts'
import { argumentAt, parseTemplate } from './template.ts'

/** A business key from its template. Keys are stored, as hashes, so a change to this needs a migration. */
export function fillKey(template: string, input: unknown): string {
  const parts = parseTemplate(template)
  const places = parts.flatMap((part, index) => (part.kind === 'argument' ? [index] : []))
  const between = parts.slice(places[0], places.at(-1)).flatMap((part) => (part.kind === 'text' ? [...part.text] : []))
  const haveNoSeparator = places.some((place) => places.includes(place + 1))

  function textOf(name: string): string {
    const value = toPlain(argumentAt(input, name))
    const text = typeof value === 'object' ? digest(value) : String(value)
    // Under `{a}:{b}`, `x:y` and `z` must not make the key that `x` and `y:z` make.
    const isAmbiguous = places.length > 1 && (haveNoSeparator || ['"', ...between].some((mark) => text.includes(mark)))
    return isAmbiguous ? JSON.stringify(text) : text
  }
  return parts.map((part) => (part.kind === 'text' ? part.text : textOf(part.name))).join('')
}
