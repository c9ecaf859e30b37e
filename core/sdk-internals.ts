/**
 * Everything that we use of Pulumi and that it does not document. Each has a test that fails if it changes, in
 * `tests/unit/sdk-internals.test.ts` unless another is named. The SDK's objects are parameters, so any layer can call.
 */
import type { AsyncLocalStorage } from "node:async_hooks";

/** `Output.isInstance` without the import, which would cost the packs and the config's checks a second. */
export function isOutput(value: object): boolean {
  return (value as { __pulumiOutput?: unknown }).__pulumiOutput === true;
}

/** Makes Pulumi take an error for its own `RunError`, and so print the message alone and unchanged. */
export function markAsRunError(error: Error): void {
  // The SDK would put `error serializing property` before the message, once for every input that waited for a check.
  const { message } = error;
  // Once the program's main has returned, the SDK prints the stack of any error. It also inspects it in colour, which
  // on Node 20 takes minutes for a frame in the SDK's source maps.
  error.stack = message;
  Object.defineProperties(error, { __pulumiRunError: { value: true }, message: { get: () => message, set() {} } });
}

/**
 * A provider's input, which is an Output on it although its type does not say so. In a preview `apply` skips one that
 * was left out as well as one that is unknown; this gives undefined for the first and the SDK's marker for the second.
 */
export function providerInput(provider: object, key: string): Promise<unknown> | undefined {
  return (provider as Record<string, { promise(withUnknowns: true): Promise<unknown> } | undefined>)[key]?.promise(
    true,
  );
}

/** The URNs that a resource's own `aliases` stand for, as Outputs. */
export function aliasUrns(resource: object): unknown[] {
  return (resource as { __aliases?: unknown[] }).__aliases ?? [];
}

/** The SDK has no public way to wait for registrations without also disconnecting the mocks. */
export function pendingRegistrations(runtime: object): Promise<void> {
  return (runtime as { waitForRPCs(): Promise<void> }).waitForRPCs();
}

/**
 * For a transform or a hook. Under a program in another language, the SDK keeps its settings in an async context, and
 * runs these outside it: a preview would look like an update, and secrets in the result would be sent in clear. The
 * context is entered, not just lent, since the SDK serialises the result afterwards. See `e2e/languages.test.ts`.
 */
export function withSdkSettings<Args, Result>(callback: (args: Args) => Result): (args: Args) => Result {
  const storage = (globalThis as { asyncLocalStorage?: AsyncLocalStorage<object> }).asyncLocalStorage;
  const settings = storage?.getStore();
  return (args) => {
    if (settings) storage!.enterWith(settings);
    return callback(args);
  };
}

/** `Config` does not say which keys were set as secrets. */
export function secretConfigKeys(env: NodeJS.ProcessEnv): string[] {
  return JSON.parse(env.PULUMI_CONFIG_SECRET_KEYS ?? "[]") as string[];
}

/** The engine's function that gives each resource's outputs in a stack's state. See `e2e/connections.test.ts`. */
export const READ_STATE = "pulumi:pulumi:readStackResourceOutputs";

/** What that says while a `file://` backend saves a step, which empties a file for a moment. See `e2e/state.test.ts`. */
export const MID_SAVE = /failed to load checkpoint: .*\bEOF\b/;

/** The provider's function behind `helm.v3.Chart`, which renders with no cluster. See `e2e/flux.test.ts`. */
export const RENDER_CHART = "kubernetes:helm:template";

/**
 * A policy with validators only while `isNeeded`. The policy SDK reads them afresh for each resource, and decodes the
 * resource only for a policy that has one. See `e2e/policies.test.ts`.
 */
export function validatingWhile<P, R, S>(
  isNeeded: () => boolean,
  policy: P,
  onResource: R,
  onStack: S,
): P & { validateResource: R[]; validateStack?: S } {
  return {
    ...policy,
    get validateResource(): R[] {
      return isNeeded() ? [onResource] : [];
    },
    get validateStack(): S | undefined {
      return isNeeded() ? onStack : undefined;
    },
  };
}

/**
 * Reports under a heading of its own, and as advice whatever the policy's level. The policy SDK's type lacks this form.
 * See `e2e/policies.test.ts`.
 */
export function advise(report: (violation: never) => void, heading: string, text: string, urn?: string): void {
  report({ message: `${heading}\n${text}`, enforcementLevel: "advisory", urn } as never);
}
