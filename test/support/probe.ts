// Copied into each test project as functions/_probe.ts, so that a test can see and steer what its tools do.
import { appendFileSync, existsSync, readFileSync } from 'node:fs'
import { setTimeout as sleep } from 'node:timers/promises'

const FOLDER = '<probe folder>'

/** Stands for a side effect. Gives how often it has happened, this time included. */
export function effect(tag, details = {}) {
  appendFileSync(`${FOLDER}/effects`, `${JSON.stringify({ tag, pid: process.pid, ...details })}\n`)
  const lines = readFileSync(`${FOLDER}/effects`, 'utf8').trim().split('\n')
  return lines.filter((line) => JSON.parse(line).tag === tag).length
}

export const isOpen = (name) => existsSync(`${FOLDER}/gate-${name}`)

export async function gate(name) {
  while (!isOpen(name)) await sleep(10)
}
