import { expect } from 'vitest'

const quote = (text) => text.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&')

/** Text as a page shows it, where `…` stands for anything within a line. */
export const pattern = (shown) => new RegExp(`^${shown.trim().split('…').map(quote).join('.*')}$`)

/** JSON as a page shows it. An object with the key `…` may have further keys. */
export function matcher(shown) {
  if (typeof shown === 'string' && shown.includes('…')) return expect.stringMatching(pattern(shown))
  if (Array.isArray(shown)) return shown.map(matcher)
  if (shown === null || typeof shown !== 'object') return shown
  const { '…': isPartial, ...rest } = shown
  const fields = Object.fromEntries(Object.entries(rest).map(([key, value]) => [key, matcher(value)]))
  return isPartial ? expect.objectContaining(fields) : fields
}

export function expectOutput(stdout, { at, language, code }) {
  if (language === 'json') expect(JSON.parse(stdout), at).toEqual(matcher(JSON.parse(code)))
  else expect(stdout.trim(), at).toMatch(pattern(code))
}
