import { callerKeySecret, type Manifest, webhookSecret } from '../shared/manifest.ts'

/** The secrets that the router reads: what it takes to authenticate, and nothing of any tool's. */
export const routerSecrets = ({ callers, platforms }: Manifest): string[] => [
  ...Object.keys(callers).map(callerKeySecret),
  ...Object.keys(platforms).map(webhookSecret),
]

/** The secrets that a person has to set, which is all but the generated keys. */
export const settableSecrets = ({ tools, platforms }: Manifest): string[] =>
  [...new Set([...tools.flatMap(({ secrets }) => secrets), ...Object.keys(platforms).map(webhookSecret)])].sort()
