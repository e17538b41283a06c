import { Duration, RemovalPolicy } from 'aws-cdk-lib'
import { PolicyDocument, PolicyStatement, Role, ServicePrincipal } from 'aws-cdk-lib/aws-iam'
import { Architecture, Code, Function as LambdaFunction, Runtime } from 'aws-cdk-lib/aws-lambda'
import { LogGroup, RetentionDays } from 'aws-cdk-lib/aws-logs'
import { Construct } from 'constructs'
import type { Environment } from '../../shared/environment.ts'

/** What a function needs in order to use one thing: where it is, and the right to it. */
export interface Access {
  readonly environment: Environment
  readonly statements: readonly PolicyStatement[]
}

export interface FunctionProps {
  readonly folder: string
  readonly description: string
  readonly timeoutSeconds: number
  readonly memoryMb: number
  readonly access: readonly Access[]
  /** Default: CloudFormation makes one up. */
  readonly name?: string
  /** Default: none is reserved, because on a new account any reservation fails to deploy. */
  readonly concurrency?: number
}

/** Three resources: a function, its log group, and a role with no right but to that group and to `access`. */
export function createFunction(parent: Construct, id: string, props: FunctionProps): LambdaFunction {
  const scope = new Construct(parent, id)
  const logGroup = new LogGroup(scope, 'Logs', {
    retention: RetentionDays.THREE_MONTHS,
    removalPolicy: RemovalPolicy.DESTROY,
  })
  const statements = [
    new PolicyStatement({ actions: ['logs:CreateLogStream', 'logs:PutLogEvents'], resources: [logGroup.logGroupArn] }),
    ...props.access.flatMap((access) => access.statements),
  ]
  const role = new Role(scope, 'Role', {
    assumedBy: new ServicePrincipal('lambda.amazonaws.com'),
    inlinePolicies: { pertool: new PolicyDocument({ statements }) },
  })
  return new LambdaFunction(scope, 'Function', {
    functionName: props.name,
    description: props.description,
    runtime: Runtime.NODEJS_24_X,
    architecture: Architecture.ARM_64,
    code: Code.fromAsset(props.folder),
    handler: 'index.handler',
    timeout: Duration.seconds(props.timeoutSeconds),
    memorySize: props.memoryMb,
    reservedConcurrentExecutions: props.concurrency,
    environment: Object.assign({}, ...props.access.map((access) => access.environment)),
    role,
    logGroup,
  })
}
