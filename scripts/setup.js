// Leaves the checkout installed and built, so that `npm start` and `npm test` work on a fresh clone.
import { execSync } from 'node:child_process'
import { statSync } from 'node:fs'

/** @type {(path: string) => number} */
const changedAt = (path) => statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0

const installed = changedAt('node_modules/.package-lock.json') >= changedAt('package-lock.json')

// `npm ci` builds too, through the `prepare` script. Its output goes to stderr, to keep `--json` clean.
execSync(installed ? 'npm run --silent build' : 'npm ci --include=dev', { stdio: ['ignore', 2, 2] })
