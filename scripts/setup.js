// Leaves the checkout installed and built, so that `npm start` and `npm test` work on a fresh clone.
import { execSync } from 'node:child_process'
import { existsSync, readFileSync } from 'node:fs'

/** @type {(path: string) => Record<string, { version?: string, optional?: boolean }>} */
const packagesIn = (path) => (existsSync(path) ? JSON.parse(readFileSync(path, 'utf8')).packages : {})

const present = packagesIn('node_modules/.package-lock.json')
const isInstalled = Object.entries(packagesIn('package-lock.json')).every(
  ([path, { version, optional }]) => path === '' || optional || present[path]?.version === version,
)

// `npm ci` builds too, through the `prepare` script. Its output goes to stderr, to keep `--json` clean.
execSync(isInstalled ? 'npm run --silent build' : 'npm ci --include=dev', { stdio: ['ignore', 2, 2] })
