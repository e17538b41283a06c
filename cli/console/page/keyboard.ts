import { linkTo, VIEWS } from './route.ts'

/** The keys that work anywhere on the page. None of them decides a call. */
export function onKey(event: KeyboardEvent): void {
  if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return
  const target = event.target as HTMLElement
  const search = document.querySelector<HTMLElement>('.list input[type=search]')
  const isTyping = target.matches('input, textarea, select')
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key]
  const view = VIEWS[Number(event.key) - 1]

  if (step && (target === document.body || target.closest('.list'))) {
    const stops = [...(search ? [search] : []), ...document.querySelectorAll<HTMLElement>('.list .row')]
    stops[Math.max(0, stops.indexOf(target) + step)]?.focus()
  } else if (event.key === '/' && !isTyping) search?.focus()
  else if (view && !isTyping) location.hash = linkTo(view)
  else return
  event.preventDefault()
}
