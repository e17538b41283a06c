import { inspect } from 'node:util'
import fc from 'fast-check'
import { expect, test } from 'vitest'
import { Redactor } from '../../shared/secrets/redactor.ts'
import { Secrets } from '../../shared/secrets/secrets.ts'

test('no form of a secret survives, wherever in base64 it starts', () => {
  const secret = fc
    .string({ unit: 'grapheme', minLength: 12, maxLength: 40 })
    .filter((text) => text.trim().length >= 12)
  fc.assert(
    fc.property(secret, fc.string({ maxLength: 5 }), (value, before) => {
      const redactor = new Redactor()
      redactor.learn(value)
      for (const form of [value, encodeURIComponent(value), Buffer.from(value).toString('base64')]) {
        expect(redactor.text(form)).toBe('[REDACTED]')
      }
      for (const encoding of ['base64', 'base64url']) {
        expect(redactor.text(Buffer.from(`${before}${value}!`).toString(encoding))).toMatch(
          /^.{0,8}\[REDACTED\].{0,7}$/,
        )
      }
    }),
    { seed: 7, numRuns: 200 },
  )
})

test("a connection URL's password is a secret by itself", () => {
  const redactor = new Redactor()
  redactor.learn('postgres://app:long%40password@db/app')
  expect(redactor.text('app could not use long@password')).toBe('app could not use [REDACTED]')
})

test('a secret is fetched again after five minutes', async () => {
  let now = 0
  let fetches = 0
  const secrets = new Secrets({ fetch: async () => `value ${++fetches}` }, () => now)
  const values = []
  for (now of [0, 299_000, 301_000]) values.push(await secrets.get('KEY'))
  expect(values).toEqual(['value 1', 'value 1', 'value 2'])
})

test('a secret is known however its characters are escaped, each by itself', () => {
  const secret = 's3cr&t<va\'l"ue>\\x`1 é\n23'
  const redactor = new Redactor()
  redactor.learn(secret)
  const forms = [
    new URL(`http://x/?${secret.replace('\n', '%0a')}`).search.slice(1),
    encodeURIComponent(encodeURIComponent(secret)),
    new URLSearchParams({ k: secret }).toString().slice(2),
    secret.replace(/[<>&"']/g, (character) => `&#${character.charCodeAt(0)};`),
    inspect(secret).slice(1, -1),
    JSON.stringify(secret).slice(1, -1).replace('é', '\\u00e9'),
  ]
  expect(forms.map((form) => redactor.text(form))).toEqual(forms.map(() => '[REDACTED]'))
})
