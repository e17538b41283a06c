/** The region and the credentials come from where every AWS program finds them. */
export const CLIENT = {
  maxAttempts: 5,
  requestHandler: { connectionTimeout: 10_000, requestTimeout: 60_000, throwOnRequestTimeout: true },
}
