/** Objects that exist already: they are reported, or under `adopt` imported. */
import type * as pulumi from "@pulumi/pulumi";
import { describeObject, type Manifest, type ObjectRef, qualifiedName } from "../../core/manifest";
import { isManagedByPulumi, makerOf } from "../../core/ownership";
import type { Problem } from "../../core/problems";
import type { ObjectSpec, Scope } from "./scope";

export function alreadyExists(live: Manifest, fix = "Set adopt to true and supply its roots to take it over"): Problem {
  return { path: describeObject(live), message: `exists already, made by ${makerOf(live)}. ${fix}.` };
}

/** Reports the object if it exists and is not ours: by the stack's mark if it would bear one, else by its manager. */
export function refuseExisting(scope: Scope, object: ObjectRef, marked: boolean): void {
  scope.checkCluster(async (cluster) => {
    const live = await cluster.get(object);
    const free = !live || (marked ? await scope.owns(live) : isManagedByPulumi(live));
    return free ? [] : [alreadyExists(live)];
  });
}

interface Change {
  readonly props?: ObjectSpec;
  readonly opts?: pulumi.CustomResourceOptions;
}

/**
 * A change to a resource that depends on its live object. Only transforms can set options from something awaited.
 * `object` may be left out only for a chart's children: metadata that depends on a resource arrives here as an Output.
 */
export function whenLive(
  scope: Scope,
  object: ObjectRef | undefined,
  change: (live: Manifest, opts: pulumi.CustomResourceOptions) => Promise<Change | undefined> | Change | undefined,
): pulumi.ResourceTransform {
  return async ({ custom, props, opts }) => {
    const live = custom ? await (await scope.cluster())?.get(object ?? (props as ObjectRef)) : undefined;
    const changed = live && (await change(live, opts));
    return changed && { props: changed.props ?? props, opts: { ...opts, ...changed.opts } };
  };
}

/** Imports the object if it exists. Newer providers refuse to create over it, and older ones would overwrite it. */
export function importing(scope: Scope, object?: ObjectRef): pulumi.ResourceTransform {
  return whenLive(scope, object, (live) => ({ opts: { import: qualifiedName(live) } }));
}

/** The transforms for an object of ours; without `adopt`, a check that it is free. */
export function claim(scope: Scope, object: ObjectRef, adopt: boolean | undefined): pulumi.ResourceTransform[] {
  if (adopt) return [importing(scope, object)];
  refuseExisting(scope, object, object.apiVersion === "v1");
  return [];
}
