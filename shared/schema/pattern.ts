/** A schema's `pattern`. The standard asks for Unicode mode, which refuses escapes that real schemas have, like `\_`. */
export function toRegExp(pattern: string): RegExp {
  try {
    return new RegExp(pattern, 'u')
  } catch {
    return new RegExp(pattern)
  }
}
