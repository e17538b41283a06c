import { useEffect, useState } from 'preact/hooks'

export const VIEWS = ['tools', 'try', 'calls', 'inbox'] as const

export type View = (typeof VIEWS)[number]

/** `item` is what is open in the view: a tool or a call. It is empty if nothing is. */
export interface Route {
  readonly view: View
  readonly item: string
}

export const linkTo = (view: View, item = ''): string => `#/${view}${item && `/${encodeURIComponent(item)}`}`

function readRoute(): Route {
  const [, name, item = ''] = location.hash.split('/')
  const view = VIEWS.find((each) => each === name) ?? 'tools'
  try {
    return { view, item: decodeURIComponent(item) }
  } catch {
    return { view, item }
  }
}

export function useRoute(): Route {
  const [route, setRoute] = useState(readRoute)
  useEffect(() => {
    const follow = (): void => setRoute(readRoute())
    addEventListener('hashchange', follow)
    return () => removeEventListener('hashchange', follow)
  }, [])
  return route
}
