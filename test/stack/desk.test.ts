import { describe, expect, test } from 'vitest'
import { startStack } from '../support/stack.ts'

const desk = await startStack('desk')
const tickets = async () => (await desk.link.rows('store')).filter(({ pk }) => pk.S === 'tickets')

describe("AgentWorks's checklist for a user toolkit", () => {
  test('1. the tool that the agent needs is offered, with its contract', async () => {
    expect((await desk.get('/tools')).tools.find(({ name }) => name === 'get_ticket_status')).toMatchObject({
      description: expect.stringContaining('Does not create or change'),
      inputSchema: { type: 'object', required: ['ticket_id'] },
      outputSchema: { required: ['ticket_id', 'status'] },
    })
  })

  test("2. its interrupt, in either form, reaches that tool's own function", async () => {
    const interrupt = { interrupt_id: 'i2', tool_name: 'get_ticket_status', arguments: { ticket_id: 'INC-1024' } }
    for (const body of [{ pending_interrupt: interrupt }, { meta: {}, message_stream_reply: { interrupt } }]) {
      const reply = await desk.post('/interrupts/agentworks', body)
      expect(reply.interrupt_response.action).toBe('RESPOND')
      expect(reply.headers.get('pertool-call-id')).toMatch(/^get_ticket_status\./)
    }
  })

  test('3. an unknown tool, invalid arguments and a user without the right are refused', async () => {
    const replies = [
      await desk.interrupt('delete_ticket', { ticket_id: 'INC-1024' }),
      await desk.interrupt('close_ticket', { ticket_id: '1024' }),
      await desk.interrupt('close_ticket', { ticket_id: 'INC-1024' }, { user: 'u2' }),
      await desk.interrupt('close_ticket', { ticket_id: 'INC-1024' }, { caller: 'operator' }),
    ]
    expect(replies.map(({ http, action, data }) => `${http} ${action} ${data.code}`)).toEqual(
      ['unknown_tool', 'invalid_arguments', 'forbidden', 'forbidden'].map((code) => `200 ERROR ${code}`),
    )
    expect(await tickets()).toEqual([])
    // The two refusals by a write are noted, so that they stay final for their interrupts. Neither is a call.
    const rows = (await desk.link.rows()).map(({ json }) => JSON.parse(json.S))
    expect(rows.map(({ id, request }) => [id, request.refusal.code]).sort()).toEqual([
      [undefined, 'forbidden'],
      [undefined, 'invalid_arguments'],
    ])
  })

  test('4. a result is the very body to send on, and has just the fields of the output schema', async () => {
    const { text } = await desk.interrupt('get_ticket_status', { ticket_id: 'INC-1024' }, { id: 'i2' })
    expect(JSON.parse(text)).toEqual({
      session_id: 's1',
      interrupt_response: {
        interrupt_id: 'i2',
        action: 'RESPOND',
        response_data: '{"ticket_id":"INC-1024","status":"open"}',
      },
      stream: true,
    })
  })

  test('5. a failure of the business service is an ERROR, never a success', async () => {
    expect((await desk.interrupt('get_ticket_status', { ticket_id: 'INC-9' })).data.message).toMatch(/no ticket INC-9/)

    desk.link.fault = ({ input }) => (input.TableName === 'store' ? 'refuse' : undefined)
    const reply = await desk.interrupt('create_ticket', { title: 'Lost' }, { id: 'i5' })
    desk.link.fault = undefined
    expect(reply).toMatchObject({ http: 200, action: 'ERROR', data: { code: 'outcome_unknown' } })
    expect(await tickets()).toEqual([])
  })

  test('6. a write that is sent again, under its own id or a new one, happens once', async () => {
    const replies = []
    for (const id of ['i6', 'i6', 'i7'])
      replies.push(await desk.interrupt('create_ticket', { title: 'No sound' }, { id }))
    expect(replies.map(({ action }) => action)).toEqual(['RESPOND', 'RESPOND', 'RESPOND'])
    expect(new Set(replies.map(({ data }) => data.ticket_id)).size).toBe(1)
    expect(await tickets()).toHaveLength(1)
  })
})

test('a ticket can be opened, found and closed by its reporter', async () => {
  const user = { user: 'u3' }
  const { ticket_id } = (await desk.call('create_ticket', { title: 'Dead keyboard', details: 'Coffee' }, user)).output
  const search = async (input) => (await desk.call('search_tickets', input)).output

  expect((await search({ query: 'COFFEE keyboard' })).tickets).toMatchObject([{ ticket_id, status: 'open' }])
  expect((await desk.call('close_ticket', { ticket_id }, user)).output).toEqual({ ticket_id, status: 'closed' })
  expect((await search({ query: 'keyboard', status: 'open' })).tickets).toEqual([])
  expect(await search({ limit: 1 })).toMatchObject({ tickets: [{}], more: true })
})

test('a sample ticket that is closed stays closed, and is listed once', async () => {
  await desk.call('close_ticket', { ticket_id: 'INC-1025' }, { user: 'u2' })
  expect((await desk.call('search_tickets', { query: 'printer' })).output.tickets).toMatchObject([{ status: 'closed' }])
})

test('the example of each format works offline', async () => {
  const output = async (tool, input, key) => (await desk.call(tool, input, { key })).output
  expect((await output('get_response_deadline', { opened: '2026-03-06' })).stdout).toBe('2026-03-11\n')
  expect((await output('get_response_deadline', { opened: '2026-02-30' })).exitCode).toBe(2)
  expect((await output('get_office_time', { office: 'shanghai' })).time).toMatch(/day \d\d:\d\d$/)
  expect(await output('MaskContacts', { text: 'INC-12345678901: +49 30 1234567, a@b.cn' })).toEqual({
    text: 'INC-12345678901: [hidden], [hidden]',
  })

  await desk.call('leave_handover_note', { team: 'network', note: 'Switch 3 is down' }, { key: 'a', user: 'u1' })
  expect(await output('leave_handover_note', { team: 'network', note: 'All is well' }, 'b')).toEqual({
    replaced: 'Switch 3 is down',
  })
})
