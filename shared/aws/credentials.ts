interface Credentials {
  accessKeyId: string
  secretAccessKey: string
  sessionToken?: string
}

/**
 * Takes the place of the SDK's credential chain in bundles. Lambda puts the role's credentials in the environment,
 * and the chain's other sources (SSO, profiles, instance metadata) would double a bundle's size.
 */
export const defaultProvider = () => async (): Promise<Credentials> => {
  const { AWS_ACCESS_KEY_ID: accessKeyId, AWS_SECRET_ACCESS_KEY: secretAccessKey, AWS_SESSION_TOKEN } = process.env
  if (!accessKeyId || !secretAccessKey) throw new Error('The environment holds no AWS credentials')
  return { accessKeyId, secretAccessKey, sessionToken: AWS_SESSION_TOKEN }
}
