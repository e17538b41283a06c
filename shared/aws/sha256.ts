import { createHmac, hash } from 'node:crypto'

type Bytes = string | Uint8Array

/** For the SDK's signer, whose own class makes two stream objects for each hash. With a key it is an HMAC. */
export class Sha256 {
  readonly #key: Bytes | undefined
  #parts: Uint8Array[] = []

  constructor(key?: Bytes) {
    this.#key = key
  }

  update(data: Uint8Array): void {
    this.#parts.push(data)
  }

  async digest(): Promise<Uint8Array> {
    const data = this.#parts.length === 1 ? (this.#parts[0] as Uint8Array) : Buffer.concat(this.#parts)
    return this.#key ? createHmac('sha256', this.#key).update(data).digest() : hash('sha256', data, 'buffer')
  }

  reset(): void {
    this.#parts = []
  }
}
