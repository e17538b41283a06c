// The handlers of offices.json: an exported function for each tool's name.
const ZONES = { berlin: 'Europe/Berlin', shanghai: 'Asia/Shanghai', toronto: 'America/Toronto' }

export function get_office_time({ office }: { office: keyof typeof ZONES }): { time: string; staffed: boolean } {
  const now = new Date()
  const format = (options: Intl.DateTimeFormatOptions): string =>
    now.toLocaleString('en-GB', { timeZone: ZONES[office], ...options })
  const day = format({ weekday: 'long' })
  const clock = format({ timeStyle: 'short' })
  return { time: `${day} ${clock}`, staffed: !day.startsWith('S') && clock >= '09:00' && clock < '18:00' }
}
