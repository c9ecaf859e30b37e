/**
 * Everything that we use of Pulumi and that it does not document. Each has a test that fails if it changes, in
 * `tests/unit/sdk-internals.test.ts` unless another is named. The SDK's objects are parameters, so any layer can call.
 */
import type { AsyncLocalStorage } from "node:async_hooks";
import { randomUUID } from "node:crypto";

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

/** Working on without an internal would skip a guard, or send a secret in clear. */
function internal<T>(owner: object | undefined, name: string): T {
  const value = (owner as Record<string, T> | undefined)?.[name];
  if (value !== undefined) return value;
  throw new Error(
    `This version of @pulumi/pulumi or @pulumi/kubernetes lacks ${name}. Upgrade @meshwright/linkerd, or use an earlier one.`,
  );
}

/**
 * A provider's input, which is an Output on it although its type does not say so. In a preview `apply` skips one that
 * was left out as well as one that is unknown; this gives undefined for the first and the SDK's marker for the second.
 */
export function providerInput(provider: object, key: string): Promise<unknown> {
  return internal<{ promise(withUnknowns: true): Promise<unknown> }>(provider, key).promise(true);
}

/** The URNs that a resource's own `aliases` stand for, as Outputs. */
export function aliasUrns(resource: object): unknown[] {
  return internal(resource, "__aliases");
}

/** The SDK has no public way to wait for registrations without also disconnecting the mocks. */
export function pendingRegistrations(runtime: object): Promise<void> {
  return internal<() => Promise<void>>(runtime, "waitForRPCs")();
}

/** The root resource, which is new in each run of a Node program. Undefined under a program in another language. */
export function stackResourceOf(runtime: object): object | undefined {
  return internal<() => object | undefined>(runtime, "getStackResource")();
}

/** It holds the SDK's settings for an inline program, and for each component of a program in another language. */
const settingsStorage = (): AsyncLocalStorage<object> => internal(globalThis, "asyncLocalStorage");

/**
 * For a transform or a hook. The SDK runs these outside the async context that has its settings: a preview would look
 * like an update, and secrets in the result would be sent in clear. The context is entered, not just lent, since the
 * SDK serialises the result afterwards. See `e2e/languages.test.ts`.
 */
export function withSdkSettings<Args, Result>(callback: (args: Args) => Result): (args: Args) => Result {
  const settings = settingsStorage().getStore();
  return (args) => {
    if (settings) settingsStorage().enterWith(settings);
    return callback(args);
  };
}

interface Runtime {
  getMonitor(): object | undefined;
  invoke(token: string, args: object): Promise<unknown>;
}
type Rpc<Request, Response> = (request: Request, done: (error: Error | null, response?: Response) => void) => void;
type Struct = { toJavaScript(): Record<string, unknown> };

/**
 * An inline program tells the engine that it has ended well even after an error, and the engine then deletes all that
 * the error kept from being declared. This leaves that message out if `hasFailed`. See `e2e/runs.test.ts`.
 */
export function holdBackShutdown(runtime: Runtime, hasFailed: () => boolean): void {
  if (!settingsStorage().getStore()) return;
  const monitor = runtime.getMonitor()!;
  const send = internal<Rpc<object, object>>(monitor, "signalAndWaitForShutdown").bind(monitor);
  // A turn later, the SDK has logged a rejection that nothing handles.
  const signalAndWaitForShutdown: typeof send = (request, done) =>
    void setImmediate(() => (hasFailed() ? done(null) : send(request, done)));
  Object.assign(monitor, { signalAndWaitForShutdown });
}

/**
 * Calls one of the engine's functions, and gives its answer as it was sent. The SDK would make each resource in it
 * anew, fail on one that the program has yet to declare, and lose track of which values are secret.
 */
export async function invokeRaw(runtime: Runtime, token: string, args: object): Promise<unknown> {
  type Request = { getArgs(): Struct | undefined; setAcceptresources(accepts: boolean): void };
  const [monitor, call] = [runtime.getMonitor()!, randomUUID()];
  const send = internal<Rpc<Request, { getReturn(): Struct; clearReturn(): void }>>(monitor, "invoke").bind(monitor);
  const received: { answer?: unknown } = {};
  const invoke: typeof send = (request, done) => {
    if (request.getArgs()?.toJavaScript().call !== call) return send(request, done);
    request.setAcceptresources(false);
    send(request, (error, response) => {
      received.answer = response?.getReturn().toJavaScript();
      response?.clearReturn();
      done(error, response);
    });
  };
  Object.assign(monitor, { invoke });
  await runtime.invoke(token, { ...args, call });
  return internal(received, "answer");
}

/** `Config` does not say which keys were set as secrets. */
export function secretConfigKeys(env: NodeJS.ProcessEnv): string[] {
  return JSON.parse(internal(env, "PULUMI_CONFIG_SECRET_KEYS")) as string[];
}

/** The engine's function that gives each resource's outputs in a stack's state. See `e2e/state.test.ts`. */
export const READ_STATE = "pulumi:pulumi:readStackResourceOutputs";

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
