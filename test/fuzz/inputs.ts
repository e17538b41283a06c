// What the fuzz tests share. FUZZ_SEED picks other inputs, and FUZZ_SCALE multiplies their number.
import fc from 'fast-check'

export const seeded = (runs) => ({
  seed: Number(process.env.FUZZ_SEED ?? 20261225),
  numRuns: runs * Number(process.env.FUZZ_SCALE ?? 1),
})

/** Text made of a grammar's own pieces, which gets much further into a parser than random characters do. */
export const soup = (pieces, maxLength = 10) => fc.string({ unit: fc.constantFrom(...pieces), maxLength, size: 'max' })

/** Text that means something to one parser or another. */
export const awkwardText = soup(
  [...'a1 \'"`\\$%&=+#?/.;<>-\n\t{}é😀\u2028', '{a}', '{{env:KEY}}', '$1', '$&', '%2e', '--', '/*'],
  5,
)

const key = fc.constantFrom('a', 'b', '', '0', 'id', 'length', 'toString', 'constructor', '__proto__')

export const { awkwardJson } = fc.letrec((tie) => ({
  awkwardJson: fc.oneof(
    { maxDepth: 2 },
    fc.constantFrom(null, true, false, 0, -1, 1.5, '', '1', 'true', '{}', '[', '\ud800', '\0', { toString: 1 }),
    awkwardText,
    fc.array(tie('awkwardJson'), { maxLength: 3 }),
    fc.array(fc.tuple(key, tie('awkwardJson')), { maxLength: 3 }).map(Object.fromEntries),
  ),
}))

/** The text, with a stretch of it replaced by one of the pieces. */
export const mutatedText = (texts, pieces) =>
  fc.tuple(texts, fc.nat(), fc.nat(2), fc.constantFrom('', ...pieces)).map(([text, place, length, piece]) => {
    const start = place % (text.length + 1)
    return text.slice(0, start) + piece + text.slice(start + length)
  })

const pathsIn = (value) => [
  [],
  ...Object.entries(typeof value === 'object' ? (value ?? {}) : {}).flatMap(([step, member]) =>
    pathsIn(member).map((path) => [step, ...path]),
  ),
]

function replaced(value, [step, ...rest], other) {
  if (step === undefined) return other
  return Object.assign(Array.isArray(value) ? [...value] : { ...value }, { [step]: replaced(value[step], rest, other) })
}

/** The value, with one of its parts replaced or left out. */
export const mutatedJson = (value) =>
  fc
    .tuple(fc.constantFrom(...pathsIn(value)), fc.option(awkwardJson, { nil: undefined }))
    .map(([path, other]) => replaced(value, path, other))

/** What the function gives, or nothing if it throws one of the errors that are meant for users. */
export function unlessRefused(parse, ...refusals) {
  try {
    return parse()
  } catch (error) {
    if (!refusals.some((refusal) => error instanceof refusal)) throw error
  }
}
