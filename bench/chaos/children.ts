import type { ChildProcess } from 'node:child_process'
import { subscribe } from 'node:diagnostics_channel'

const children = new Map<number | undefined, ChildProcess>()

subscribe('child_process', (message) => {
  const child = (message as { process: ChildProcess }).process
  child.once('spawn', () => children.set(child.pid, child))
  child.once('exit', () => children.delete(child.pid))
})

/** The id comes in a request, so it is honoured only for a live child of this process. Tells whether it was. */
export const killChild = (pid: number): boolean => children.get(pid)?.kill('SIGKILL') ?? false
