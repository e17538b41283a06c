import type { VNode } from 'preact'
import { useState } from 'preact/hooks'
import type { Overview, RecentCall } from '../../api.ts'
import { Row, Search, Split } from '../parts/frame.tsx'
import { Empty, Loaded } from '../parts/states.tsx'
import { Verdict } from '../parts/verdict.tsx'
import { useLoad } from '../server.ts'
import { clock, duration, useText } from '../text/language.ts'
import { Charts } from './charts.tsx'
import { Story } from './story.tsx'

const CALL_ID = /^[\w.-]+\.[0-9a-f]{32}\.[0-9a-f]{16}$/

export function CallsView({ overview, item, changes }: { overview: Overview; item: string; changes: unknown }): VNode {
  const text = useText()
  const words = text.calls
  const recent = useLoad<RecentCall[]>('calls', { on: changes })
  const [typed, setTyped] = useState('')
  const query = typed.trim()

  function rowsOf(calls: RecentCall[]): VNode | VNode[] {
    const shown = calls.filter(({ tool, verdict, caller, callId }) =>
      [tool, verdict, text.states[verdict], caller, callId].join(' ').toLowerCase().includes(query.toLowerCase()),
    )
    if (shown.length > 0) return shown.map((call) => <CallRow key={call.key} call={call} item={item} />)
    if (!CALL_ID.test(query))
      return <Empty sentence={overview.stack ? words.deployed : query ? words.noMatch : words.empty} />
    return (
      <Row view="calls" item={query} isOpen={query === item}>
        {words.open} →
      </Row>
    )
  }
  const list = (
    <>
      <div class="filters">
        <Search label={words.search} value={typed} onChange={setTyped} />
      </div>
      <Loaded from={recent}>{rowsOf}</Loaded>
    </>
  )
  return (
    <Split view="calls" item={item} list={list}>
      {item ? (
        <Story key={item} item={item} changes={changes} />
      ) : (
        <>
          <Charts calls={recent.value ?? []} onChoose={(tool) => setTyped(tool === query ? '' : tool)} />
          <Empty sentence={words.choose} />
        </>
      )}
    </Split>
  )
}

function CallRow({ call, item }: { call: RecentCall; item: string }): VNode {
  const text = useText()
  const replays = call.answers.filter(({ isReplay }) => isReplay).length
  const notes = [
    clock(call.at, text),
    duration(call.durationMs),
    call.isCold && text.calls.cold,
    replays > 0 && `${text.trial.replayed} ×${replays}`,
  ]
  return (
    <Row view="calls" item={call.key} isOpen={item === call.key || item === call.callId}>
      <span class="name">{call.tool}</span>
      <Verdict of={call.verdict} />
      <span class="about">{notes.filter(Boolean).join(' · ')}</span>
    </Row>
  )
}
