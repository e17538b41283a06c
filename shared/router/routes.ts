import { PLATFORM_NAMES } from '../platforms/platforms.ts'

export interface Route {
  readonly method: 'GET' | 'POST' | 'DELETE'
  /** In API Gateway's syntax. */
  readonly path: string
}

export const ACTIONS = ['approve', 'reject', 'resolve', 'resume', 'cancel', 'retry', 'dismiss'] as const

export const DELIVERY_ACTIONS = ['retry', 'dismiss'] as const

/** RFC 9728. A client that was not told where to look tries the path with `/mcp`, and then this one. */
export const RESOURCE_METADATA = '/.well-known/oauth-protected-resource'

/** What the stack opens to the world, and so what the local gateway lets through. */
export const ROUTES: readonly Route[] = [
  { method: 'GET', path: '/health' },
  { method: 'GET', path: '/tools' },
  { method: 'POST', path: '/tools/{name}' },
  { method: 'GET', path: '/calls' },
  { method: 'GET', path: '/calls/{id}' },
  ...ACTIONS.map((action): Route => ({ method: 'POST', path: `/calls/{id}/${action}` })),
  { method: 'POST', path: '/calls/{id}/repeat' },
  ...DELIVERY_ACTIONS.map((action): Route => ({ method: 'POST', path: `/deliveries/{id}/${action}` })),
  { method: 'GET', path: '/openapi.json' },
  ...(['POST', 'GET', 'DELETE'] as const).map((method) => ({ method, path: '/mcp' })),
  { method: 'GET', path: RESOURCE_METADATA },
  { method: 'GET', path: `${RESOURCE_METADATA}/mcp` },
  ...PLATFORM_NAMES.map((name): Route => ({ method: 'POST', path: `/interrupts/${name}` })),
]
