/** Options that act while the engine works on a resource. Mocks have neither hooks nor transforms. */
import * as pulumi from "@pulumi/pulumi";
import { withSdkSettings } from "../../core/sdk-internals";
import { onRealEngine } from "./provider";

let hooksMade = 0;

export function hookOf(
  act: (resource: pulumi.ResourceHookArgs) => Promise<void>,
  onDryRun = false,
): pulumi.ResourceHook {
  return new pulumi.ResourceHook(`linkerd-guard-${++hooksMade}`, withSdkSettings(act), { onDryRun });
}

/** A renewal is a replacement, which `protect` would forbid. These lift it, for the update in which one is due. */
export function unprotectedIf(isDue: Promise<boolean>): pulumi.ResourceTransform[] | undefined {
  const lift: pulumi.ResourceTransform = async ({ props, opts }) =>
    (await isDue) ? { props, opts: { ...opts, protect: false } } : undefined;
  return onRealEngine() ? [withSdkSettings(lift)] : undefined;
}

/** Runs `act` when the engine is about to create or update the resource, and never in a preview. A rejection stops it. */
export function beforeChange(act: () => Promise<void>): pulumi.ResourceHookBinding | undefined {
  if (!onRealEngine()) return undefined;
  const hook = hookOf(act);
  return { beforeCreate: [hook], beforeUpdate: [hook] };
}
