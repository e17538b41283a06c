import { resolve } from 'node:path'
import { CfnOutput, Duration } from 'aws-cdk-lib'
import type { HttpApi } from 'aws-cdk-lib/aws-apigatewayv2'
import type { Table } from 'aws-cdk-lib/aws-dynamodb'
import { Rule, Schedule } from 'aws-cdk-lib/aws-events'
import { LambdaFunction as LambdaTarget } from 'aws-cdk-lib/aws-events-targets'
import type { Function as LambdaFunction } from 'aws-cdk-lib/aws-lambda'
import { Construct } from 'constructs'
import { lambdaTimeoutSeconds, ROUTER_TIMEOUT_SECONDS, SWEEPER_TIMEOUT_SECONDS } from '../../shared/limits.ts'
import { LIVE_ALIAS, type ToolSpec } from '../../shared/manifest.ts'
import { didYouMean } from '../../shared/schema/suggest.ts'
import { serviceFolder, toolFolder } from '../compiler/bundle.ts'
import { routerSecrets, sweeperSecrets } from '../needs.ts'
import { declaredPermissions, everyTool, ownLedgerRows, ownNamespace, theSweeper, wholeLedger } from './access.ts'
import { createApi } from './api.ts'
import { compile } from './compile.ts'
import { createFunction } from './function.ts'
import { Secrets } from './secrets.ts'
import { createLedger, createTable } from './tables.ts'

export interface PertoolProps {
  /** The folder that holds `functions/`. Default: the working directory. */
  readonly root?: string
  /** Picks the config's overrides, and keeps this deployment's functions apart from other stages'. Default: `dev`. */
  readonly stage?: string
}

export const DEFAULT_STAGE = 'dev'

export const deploymentName = (project: string, stage: string): string => `${project}-${stage}`

/**
 * A project's tools, deployed: an HTTP API, the router, the sweeper, a function for each tool, the ledger, the store and the secrets.
 *
 * The ids of the constructs within are public, since a changed one replaces its resource.
 */
export class Pertool extends Construct {
  readonly api: HttpApi
  readonly router: LambdaFunction
  readonly sweeper: LambdaFunction
  readonly ledger: Table
  readonly store: Table
  readonly #tools = new Map<string, LambdaFunction>()

  constructor(scope: Construct, id: string, { root = '.', stage = DEFAULT_STAGE }: PertoolProps = {}) {
    super(scope, id)
    const { manifest, out } = compile(resolve(root), stage)
    const name = deploymentName(manifest.name, stage)
    // No deployment's name holds an underscore, so no deployment's prefix starts another's.
    const prefix = `${name}_`

    this.ledger = createLedger(this, 'Ledger')
    this.store = createTable(this, 'Store')
    const secrets = new Secrets(this, 'Secrets', manifest)

    const tools = new Construct(this, 'Tools')
    for (const tool of manifest.tools) this.#addTool(tools, tool, { prefix, out, secrets })

    const shared = [wholeLedger(this.ledger), everyTool(this, prefix)]
    this.sweeper = createFunction(this, 'Sweeper', {
      folder: serviceFolder(out, 'sweeper'),
      description: `The sweeper of ${name}`,
      timeoutSeconds: SWEEPER_TIMEOUT_SECONDS,
      memoryMb: 512,
      access: [...shared, secrets.accessFor('The sweeper', sweeperSecrets(manifest))],
    })
    new Rule(this, 'Schedule', {
      schedule: Schedule.rate(Duration.minutes(1)),
      targets: [new LambdaTarget(this.sweeper)],
    })

    this.router = createFunction(this, 'Router', {
      folder: serviceFolder(out, 'router'),
      description: `The router of ${name}`,
      timeoutSeconds: ROUTER_TIMEOUT_SECONDS,
      memoryMb: 512,
      access: [...shared, theSweeper(this.sweeper), secrets.accessFor('The router', routerSecrets(manifest))],
    })
    // A router that knows of a new tool must not go live before that tool's function is there.
    this.router.node.addDependency(tools)
    this.api = createApi(this, name, this.router, manifest)
    this.#addOutputs(prefix)
  }

  /** A tool's function, to grant it more: `bucket.grantRead(pertool.tool('get_invoice'))`. */
  tool(name: string): LambdaFunction {
    const found = this.#tools.get(name)
    if (!found) throw new Error(`There is no tool named ${name}.${didYouMean(name, this.#tools.keys())}`)
    return found
  }

  #addTool(scope: Construct, tool: ToolSpec, shared: { prefix: string; out: string; secrets: Secrets }): void {
    const lambda = createFunction(scope, tool.functionName, {
      name: shared.prefix + tool.functionName,
      folder: toolFolder(shared.out, tool.functionName),
      description: `The tool ${tool.name}`,
      timeoutSeconds: lambdaTimeoutSeconds(tool.timeoutSeconds),
      memoryMb: tool.memoryMb,
      concurrency: tool.concurrency,
      access: [
        ownLedgerRows(tool, this.ledger),
        ownNamespace(tool, this.store),
        shared.secrets.accessFor(tool.name, tool.secrets),
        declaredPermissions(tool),
      ],
    })
    if (tool.provisioned) lambda.addAlias(LIVE_ALIAS, { provisionedConcurrentExecutions: tool.provisioned })
    this.#tools.set(tool.name, lambda)
  }

  /** The commands find these by their descriptions, which stay the same wherever in an app the construct is. */
  #addOutputs(prefix: string): void {
    const outputs = {
      Url: this.api.apiEndpoint,
      Prefix: prefix,
      Router: this.router.functionName,
      Sweeper: this.sweeper.functionName,
    }
    const scope = new Construct(this, 'Outputs')
    for (const [id, value] of Object.entries(outputs))
      new CfnOutput(scope, id, { value, description: `pertool:${id.toLowerCase()}` })
  }
}
