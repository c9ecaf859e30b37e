/**
 * Declares a resource without debugging stacks. The SDK formats one for every property of every resource, through
 * source maps, which takes a sixth of the program's CPU time. It shows them only under `PULUMI_DEBUG_PROMISE_LEAKS`.
 */
export function untraced<T>(declare: () => T): T {
  const limit = Error.stackTraceLimit;
  if (!process.env.PULUMI_DEBUG_PROMISE_LEAKS) Error.stackTraceLimit = 0;
  try {
    return declare();
  } finally {
    Error.stackTraceLimit = limit;
  }
}
