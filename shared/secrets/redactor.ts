import { isObject, type Json } from '../json/json.ts'

const REDACTED = '[REDACTED]'

/** A shorter piece of a secret would match ordinary text too often. Whole secrets are redacted at any length. */
const MIN_PIECE_LENGTH = 10

/** A regular expression has a limit to its size, so a longer form is looked for stretch by stretch. */
const MAX_FORM_LENGTH = 1000

interface Form {
  readonly text: string
  /** Its longest run of letters and digits, which no escaping changes. Text without it is passed at a glance. */
  readonly anchor: string
}

const NAMED_ENTITIES: Record<string, string> = { '&': 'amp', '<': 'lt', '>': 'gt', '"': 'quot', "'": 'apos' }

/** Takes the values of secrets, and the forms that they travel in, out of text. */
export class Redactor {
  /** Longest first, so that no form leaves the tail of a longer one behind. */
  #forms: Form[] = []

  /** A secret is never forgotten: after a rotation the old value may still be good. */
  learn(secret: string): void {
    const texts = [secret, secret.trim(), ...piecesOf(secret)].flatMap(formsOf).filter(Boolean).flatMap(stretchesOf)
    this.#forms = [...new Set([...this.#forms.map(({ text }) => text), ...texts])]
      .sort((a, b) => b.length - a.length)
      .map((text) => ({ text, anchor: text.split(/[^A-Za-z0-9]/).reduce((a, b) => (b.length > a.length ? b : a)) }))
  }

  text(text: string): string {
    const found = this.#forms.filter(({ anchor }) => text.includes(anchor))
    if (found.length === 0) return text
    return text.replace(new RegExp(found.map((form) => patternOf(form.text)).join('|'), 'g'), REDACTED)
  }

  json(value: Json): Json {
    if (this.#forms.length === 0) return value
    if (typeof value === 'string') return this.text(value)
    if (typeof value === 'number') return this.#forms.some(({ text }) => text === String(value)) ? REDACTED : value
    if (Array.isArray(value)) return value.map((item) => this.json(item))
    if (!isObject(value)) return value
    return Object.fromEntries(Object.entries(value).map(([key, item]) => [this.text(key), this.json(item)]))
  }
}

function stretchesOf(form: string): string[] {
  const characters = [...form]
  if (characters.length <= MAX_FORM_LENGTH) return [form]
  const half = characters.length >> 1
  return [characters.slice(0, half), characters.slice(half)].flatMap((each) => stretchesOf(each.join('')))
}

/** Backslashes are counted as a run. Were each to be one or two by itself, every way to share them out would be tried. */
const patternOf = (form: string): string =>
  form.replace(/(\\+)|[^A-Za-z0-9]/gu, (character, run?: string) =>
    run ? `${spellings('\\')}{${run.length},${run.length * 2}}` : spellings(character),
  )

/** Every encoder escapes another set of characters, so each may stand in any spelling: of URLs, XML, JSON or a log. */
function spellings(character: string): string {
  const hex = (code: number, width: number): string =>
    code
      .toString(16)
      .padStart(width, '0')
      .replace(/[a-f]/g, (digit) => `[${digit}${digit.toUpperCase()}]`)
  const units = character.split('').map((unit) => unit.charCodeAt(0))
  const code = character.codePointAt(0) ?? 0
  const named = NAMED_ENTITIES[character]
  const escaped = JSON.stringify(character).slice(2, -1)
  return `(?:${[
    [...Buffer.from(character)].map((byte) => `%(?:25)?${hex(byte, 2)}`).join(''),
    `&#0*${code};|&#x0*${hex(code, 1)};`,
    units.map((unit) => `\\\\u${hex(unit, 4)}`).join(''),
    ...(named ? [`&${named};`] : []),
    ...(/^[bfnrt]$/.test(escaped) ? [`\\\\${escaped}`] : []),
    ...(character === ' ' ? ['\\+'] : []),
    `${character === '\\' ? '' : '\\\\?'}${units.map((unit) => `\\u${unit.toString(16).padStart(4, '0')}`).join('')}`,
  ].join('|')})`
}

/** Secrets are a property of the process, as are its logs, so one redactor serves it. */
export const redactor = new Redactor()

/** What is secret by itself within a secret: the password of a connection URL, or a line of a PEM key. */
function piecesOf(secret: string): string[] {
  const password = URL.canParse(secret) ? new URL(secret).password : ''
  const decoded = new URLSearchParams(`p=${password.replace(/[+&]/g, encodeURIComponent)}`).get('p') ?? ''
  const lines = secret.includes('\n') ? secret.split(/\r?\n/).filter((line) => /^[\w+/=]+$/.test(line)) : []
  return [password, decoded, ...lines].filter((piece) => piece.length >= MIN_PIECE_LENGTH)
}

function formsOf(secret: string): string[] {
  const bytes = Buffer.from(secret)
  const base64 = [bytes.toString('base64'), ...embeddedBase64(bytes)]
  return [
    secret,
    ...base64,
    ...base64.map((form) => form.replaceAll('+', '-').replaceAll('/', '_').replaceAll('=', '')),
  ]
}

/**
 * Inside longer base64, as in `Basic user:secret`, the secret starts at one of three offsets. Each gives other
 * characters, of which those at either end also depend on the neighbouring bytes.
 */
const embeddedBase64 = (bytes: Buffer): string[] =>
  [0, 1, 2]
    .map((offset) => {
      const encoded = Buffer.concat([Buffer.alloc(offset), bytes]).toString('base64')
      return encoded.slice(Math.ceil((offset * 4) / 3), Math.floor(((offset + bytes.length) * 4) / 3))
    })
    .filter((form) => form.length >= MIN_PIECE_LENGTH - 2)
