import { RemovalPolicy, Stack } from 'aws-cdk-lib'
import { PolicyStatement } from 'aws-cdk-lib/aws-iam'
import { CfnSecret, type CfnSecretProps } from 'aws-cdk-lib/aws-secretsmanager'
import { Construct } from 'constructs'
import type { Environment } from '../../shared/environment.ts'
import { callerKeySecret, type Manifest } from '../../shared/manifest.ts'
import { BuildError } from '../compiler/problems.ts'
import { settableSecrets } from '../needs.ts'
import type { Access } from './function.ts'

/** Their names and ARNs have to fit into Lambda's 4 KB of environment. */
const MAX_SECRETS_PER_FUNCTION = 20

/**
 * The callers' keys, generated, and the other secrets, empty. CloudFormation names them: they outlive the stack, and
 * a retained secret with a fixed name would stop the next deploy that wants it.
 */
export class Secrets extends Construct {
  readonly #arns = new Map<string, string>()

  constructor(scope: Construct, id: string, manifest: Manifest) {
    super(scope, id)
    for (const caller of Object.keys(manifest.callers)) {
      // A change to these settings would make CloudFormation overwrite every deployed key.
      const generateSecretString = { passwordLength: 48, excludePunctuation: true }
      this.#create(callerKeySecret(caller), { description: `The key of the caller ${caller}`, generateSecretString })
    }
    for (const name of settableSecrets(manifest)) this.#create(name, { description: name })
  }

  arnOf(name: string): string {
    return this.#arns.get(name) as string
  }

  accessFor(reader: string, names: readonly string[]): Access {
    if (names.length === 0) return { environment: {}, statements: [] }
    if (names.length > MAX_SECRETS_PER_FUNCTION) {
      throw new BuildError([`${reader} needs ${names.length} secrets; a function can have ${MAX_SECRETS_PER_FUNCTION}`])
    }
    const environment: Environment = {
      PERTOOL_SECRETS: Stack.of(this).toJsonString(Object.fromEntries(names.map((name) => [name, this.arnOf(name)]))),
      PERTOOL_SET_SECRET: 'aws secretsmanager put-secret-value --secret-id {arn} --secret-string file://secret.txt',
    }
    const resources = names.map((name) => this.arnOf(name))
    return { environment, statements: [new PolicyStatement({ actions: ['secretsmanager:GetSecretValue'], resources })] }
  }

  #create(name: string, props: CfnSecretProps): void {
    const secret = new CfnSecret(this, name.replace('/', '-'), props)
    secret.applyRemovalPolicy(RemovalPolicy.RETAIN)
    this.#arns.set(name, secret.ref)
  }
}
