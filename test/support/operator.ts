/** Decisions on a call, each made on the envelope that it is given. */
export function operatorOf(app) {
  const decide = (action, fallback) => (call, body, options) =>
    app.post(`/calls/${call.call_id}/${action}?version=${call.version}`, body, { caller: fallback, ...options })
  return {
    approve: decide('approve', 'operator'),
    reject: decide('reject', 'operator'),
    resolve: decide('resolve', 'operator'),
    retry: decide('retry', 'operator'),
    dismiss: decide('dismiss', 'operator'),
    resume: decide('resume', 'agent'),
    cancel: decide('cancel', 'agent'),
    show: (call) => app.get(`/calls/${call.call_id}`, { caller: 'operator' }),
    list: (query = '') => app.get(`/calls?${query}`, { caller: 'operator' }),
  }
}
