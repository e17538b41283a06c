import { awsEnvironment } from './cli.ts'
import { sendJson, startServer } from './http.ts'

const LAMBDA_ACTIONS = {
  'GET configuration': 'GetFunctionConfiguration',
  'PUT concurrency': 'PutFunctionConcurrency',
  'DELETE concurrency': 'DeleteFunctionConcurrency',
  'PUT provisioned-concurrency': 'PutProvisionedConcurrencyConfig',
  'DELETE provisioned-concurrency': 'DeleteProvisionedConcurrencyConfig',
  'POST invocations': 'Invoke',
}

const fault = (type, message = type) => Object.assign(new Error(message), { type })
const found = (value) => value ?? Promise.reject(fault('ResourceNotFoundException'))

/** A construct's outputs, with keys such as the CDK gives them. */
export const outputsOf = (path, values) =>
  Object.entries(values).map(([name, value]) => ({
    OutputKey: `${path}Outputs${name[0].toUpperCase()}${name.slice(1)}0123ABCD`,
    OutputValue: value,
    Description: `pertool:${name}`,
  }))

/**
 * As much of CloudFormation, Lambda, Secrets Manager and CloudWatch Logs as the commands use, on loopback.
 * `account` has `stacks`, `functions`, `secrets` and `logs` by name, `invoke`, and `faults` by action.
 */
export async function startAws(account) {
  const change = async (name, fields) => Object.assign(await found(account.functions[name]), fields) && {}
  const actions = {
    async GetFunctionConfiguration({ name }) {
      const { secrets = {} } = await found(account.functions[name])
      return {
        Environment: { Variables: { PERTOOL_SECRETS: JSON.stringify(secrets) } },
        LoggingConfig: { LogGroup: `logs-of-${name}` },
      }
    },
    PutFunctionConcurrency({ name, ReservedConcurrentExecutions: reserved }) {
      if (reserved < account.functions[name]?.provisioned) throw fault('InvalidParameterValueException')
      return change(name, { reserved })
    },
    DeleteFunctionConcurrency: ({ name }) => change(name, { reserved: undefined }),
    PutProvisionedConcurrencyConfig: (input) =>
      change(input.name, { provisioned: input.ProvisionedConcurrentExecutions }),
    DeleteProvisionedConcurrencyConfig: ({ name }) => change(name, { provisioned: undefined }),
    Invoke: async ({ name, ...event }) => (await account.invoke(name, event)) && {},
    GetSecretValue: async ({ SecretId }) => ({ SecretString: await found(account.secrets[SecretId]) }),
    DescribeSecret: ({ SecretId }) => (account.secrets[SecretId] ? { VersionIdsToStages: { v: ['AWSCURRENT'] } } : {}),
    PutSecretValue: ({ SecretId, SecretString }) => Object.assign(account.secrets, { [SecretId]: SecretString }) && {},
    // One event is searched for each page, so that some pages are empty.
    FilterLogEvents({ logGroupName, startTime, filterPattern = '""', nextToken = '0' }) {
      const all = account.logs[logGroupName] ?? []
      const next = Number(nextToken) + 1
      const events = all
        .slice(next - 1, next)
        .filter(({ timestamp, message }) => timestamp >= startTime && message.includes(JSON.parse(filterPattern)))
      return { events, nextToken: next < all.length ? String(next) : undefined }
    },
  }

  const server = await startServer(async ({ method, url, headers, body }, response) => {
    const [, name, part] = /\/functions\/([^/]+)\/([\w-]+)/.exec(url) ?? []
    const action = headers['x-amz-target']?.split('.')[1] ?? LAMBDA_ACTIONS[`${method} ${part}`]
    if (!action) return describeStacks(account, new URLSearchParams(body).get('StackName'), response)
    try {
      if (account.faults?.[action]) throw fault(account.faults[action])
      sendJson(response, await actions[action]({ name, ...JSON.parse(body || '{}') }))
    } catch ({ type, message }) {
      sendJson(response.setHeader('x-amzn-errortype', type ?? 'Bug'), { __type: type, message }, 400)
    }
  })
  const isolated = { AWS_CONFIG_FILE: 'none', AWS_SHARED_CREDENTIALS_FILE: 'none', AWS_PROFILE: undefined }
  return { ...server, env: { ...awsEnvironment(server.url), ...isolated, AWS_DEFAULT_REGION: undefined } }
}

function describeStacks({ stacks, faults }, name, response) {
  const code = faults?.DescribeStacks ?? (stacks[name] ? undefined : 'ValidationError')
  if (code) {
    const message = code === 'ValidationError' ? `Stack with id ${name} does not exist` : code
    return response.writeHead(400).end(xml({ ErrorResponse: { Error: { Code: code, Message: message } } }))
  }
  const Stacks = [{ StackName: name, StackStatus: 'CREATE_COMPLETE', Outputs: stacks[name] }]
  response.end(xml({ DescribeStacksResponse: { DescribeStacksResult: { Stacks } } }))
}

function xml(value) {
  if (typeof value !== 'object') return value
  const entries = Array.isArray(value) ? value.map((each) => ['member', each]) : Object.entries(value)
  return entries.map(([tag, each]) => `<${tag}>${xml(each)}</${tag}>`).join('')
}
