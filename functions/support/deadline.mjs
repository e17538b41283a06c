// A program, not a module: support.json names it in a command, so it is shipped in that tool's bundle.

/** @type {Record<string, number>} */
const WORKING_DAYS = { high: 1, normal: 3, low: 10 }

const [opened = '', priority = ''] = process.argv.slice(2)
const day = new Date(`${opened}T00:00:00Z`)
if (day.toJSON()?.slice(0, 10) !== opened) {
  console.error(`${opened} is no day. Write it as YYYY-MM-DD.`)
  process.exit(2)
}

for (let left = WORKING_DAYS[priority] ?? 0; left > 0; ) {
  day.setUTCDate(day.getUTCDate() + 1)
  if (day.getUTCDay() !== 0 && day.getUTCDay() !== 6) left--
}
console.log(day.toJSON().slice(0, 10))
