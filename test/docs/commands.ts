import { createProgram } from '../../dist/cli/program.js'

const QUOTED = `'[^']*'|"[^"]*"`

/** A sh block's commands, without their comments. One goes on past a line's end within quotes, or after a backslash. */
export const commandsOf = (code) =>
  [...code.matchAll(new RegExp(String.raw`#.*|((?:${QUOTED}|\\\n|[^\n#])+)`, 'g'))]
    .map(([, command = '']) => command.trim())
    .filter(Boolean)

export const leavesOf = (command) => (command.commands.length > 0 ? command.commands.flatMap(leavesOf) : [command])

/** What the real command line makes of `pertool …`, with no action run: commander's error, if there is one. */
export function parseError(line) {
  const words = line.replace(/^(npx )?pertool| > \S+$/g, '').match(new RegExp(String.raw`${QUOTED}|\S+`, 'g')) ?? []
  const program = createProgram()
  const silence = (command) => {
    command.configureOutput({ writeOut() {}, writeErr() {} }).commands.forEach(silence)
  }
  silence(program)
  for (const command of leavesOf(program)) command.action(() => {})
  try {
    program.parse(
      words.map((word) => word.replace(/^(['"])(.*)\1$/s, '$2')),
      { from: 'user' },
    )
  } catch (error) {
    return error.exitCode === 0 ? undefined : error
  }
}
