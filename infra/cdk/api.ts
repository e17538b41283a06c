import { HttpApi, HttpMethod, HttpStage } from 'aws-cdk-lib/aws-apigatewayv2'
import { HttpLambdaIntegration } from 'aws-cdk-lib/aws-apigatewayv2-integrations'
import type { IFunction } from 'aws-cdk-lib/aws-lambda'
import type { Construct } from 'constructs'
import type { Manifest } from '../../shared/manifest.ts'
import { ROUTES } from '../../shared/router/routes.ts'

/** There is no catch-all route, so a request for anything else never costs an invocation. */
export function createApi(scope: Construct, name: string, router: IFunction, { throttle }: Manifest): HttpApi {
  const api = new HttpApi(scope, 'Api', { apiName: name, createDefaultStage: false })
  const integration = new HttpLambdaIntegration('Router', router, { scopePermissionToRoute: false })
  for (const { method, path } of ROUTES) api.addRoutes({ path, methods: [HttpMethod[method]], integration })
  new HttpStage(api, 'Stage', {
    httpApi: api,
    autoDeploy: true,
    throttle: { rateLimit: throttle.requestsPerSecond, burstLimit: throttle.burst },
  })
  return api
}
