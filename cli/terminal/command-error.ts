/** Ends a command with a message for its user, and no stack. Exit 1 is a failure, 2 a wrong call. */
export class CommandError extends Error {
  readonly exitCode: 1 | 2

  constructor(message: string, exitCode: 1 | 2 = 1) {
    super(message)
    this.exitCode = exitCode
  }
}
