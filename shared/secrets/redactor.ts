import { isObject, type Json } from '../json/json.ts'

const REDACTED = '[REDACTED]'

/** A shorter piece of a secret would match ordinary text too often. Whole secrets are redacted at any length. */
const MIN_PIECE_LENGTH = 10

/** Takes the values of secrets, and the forms that they travel in, out of text. */
export class Redactor {
  /** Longest first, so that no form leaves the tail of a longer one behind. */
  #forms: string[] = []

  /** A secret is never forgotten: after a rotation the old value may still be good. */
  learn(secret: string): void {
    const forms = [secret, secret.trim(), ...piecesOf(secret)].flatMap(formsOf).filter(Boolean)
    this.#forms = [...new Set([...this.#forms, ...forms])].sort((a, b) => b.length - a.length)
  }

  text(text: string): string {
    const found = this.#forms.filter((form) => text.includes(form))
    if (found.length === 0) return text
    return text.replace(new RegExp(found.map((form) => form.replace(/[^\w\s]/g, '\\$&')).join('|'), 'g'), REDACTED)
  }

  json(value: Json): Json {
    if (this.#forms.length === 0) return value
    if (typeof value === 'string') return this.text(value)
    if (typeof value === 'number') return this.#forms.includes(String(value)) ? REDACTED : value
    if (Array.isArray(value)) return value.map((item) => this.json(item))
    if (!isObject(value)) return value
    return Object.fromEntries(Object.entries(value).map(([key, item]) => [this.text(key), this.json(item)]))
  }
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
  const text = bytes.toString()
  const urlEncoded = [encodeURIComponent(text), encodeURI(text), new URLSearchParams({ s: text }).toString().slice(2)]
  const base64 = [bytes.toString('base64'), ...embeddedBase64(bytes)]
  return [
    secret,
    JSON.stringify(secret).slice(1, -1),
    ...urlEncoded,
    ...urlEncoded.map((form) => form.replace(/%[0-9A-F]{2}/g, (code) => code.toLowerCase())),
    ...base64,
    ...base64.map(encodeURIComponent),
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
