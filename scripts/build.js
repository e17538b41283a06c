// Compiles the package into an empty dist/, so that nothing of a deleted source file is left there.
import { execSync } from 'node:child_process'
import { chmodSync, rmSync } from 'node:fs'

rmSync('dist', { recursive: true, force: true })
execSync('tsc -p tsconfig.build.json', { stdio: 'inherit' })
chmodSync('dist/cli/main.js', 0o755)
