export type LambdaHandler<Event, Result> = (
  event: Event,
  context: { getRemainingTimeInMillis(): number },
) => Promise<Result>
