import { once } from 'node:events'
import type { Server } from 'node:http'
import type { AddressInfo } from 'node:net'
import { CommandError } from '../terminal/command-error.ts'

export interface Service {
  readonly url: string
  stop(): Promise<void>
}

/** Every local server listens on loopback alone. */
export async function listen(server: Server, port = 0): Promise<Service> {
  try {
    await once(server.listen(port, '127.0.0.1'), 'listening')
  } catch (error) {
    const cause = (error as NodeJS.ErrnoException).code === 'EADDRINUSE' ? 'is in use' : `cannot be used (${error})`
    throw new CommandError(`Port ${port} ${cause}. Choose another with --port, or a free one with --port 0.`)
  }
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    stop: () =>
      new Promise((resolve) => {
        server.close(() => resolve())
        server.closeAllConnections()
      }),
  }
}
