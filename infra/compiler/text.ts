import { problem } from './problems.ts'

/** A text file as editors and shells save it: UTF-8 or UTF-16, with or without a byte-order mark. */
export function decodeFile(bytes: Uint8Array, file: string): string {
  const [first, second] = bytes
  // Without a mark, UTF-16 shows by the zero half of its first character, which in JSON, SQL and .env is ASCII.
  const isLittle = (first === 0xff && second === 0xfe) || (first !== 0 && second === 0)
  const isBig = (first === 0xfe && second === 0xff) || (first === 0 && second !== 0)
  const encoding = isLittle ? 'utf-16le' : isBig ? 'utf-16be' : 'utf-8'
  try {
    return new TextDecoder(encoding, { fatal: true }).decode(bytes)
  } catch {
    const line = new TextDecoder(encoding).decode(bytes).split('\uFFFD')[0]?.split('\n').length
    throw problem({ file: `${file}:${line}`, place: [] }, [], 'is neither UTF-8 nor UTF-16. Save the file as UTF-8.')
  }
}
