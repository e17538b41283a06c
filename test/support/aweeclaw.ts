/** An AweeClaw scenario file. In `parameters`, `name: 'string!'` is short for a required string. */
export const scenario = (tools) => ({
  capabilities: {
    customTools: Object.entries(tools).map(([name, { parameters = {}, ...fields }]) => ({
      name,
      description: name,
      parameters: Object.fromEntries(
        Object.entries(parameters).map(([key, type]) => [
          key,
          typeof type === 'string'
            ? { type: type.replace('!', ''), description: key, required: type.endsWith('!') }
            : type,
        ]),
      ),
      ...fields,
    })),
  },
})
