/** What the engine tells a program, and mocks do not. */
import { resolve } from "node:path";
import * as pulumi from "@pulumi/pulumi";
import { withSdkSettings } from "../../core/sdk-internals";

/** False under mocks. `hasEngine()` can be false on the real engine too. */
export function onRealEngine(): boolean {
  return pulumi.runtime.getEngine() !== undefined;
}

/** Pulumi runs a program in the folder of its `main`, which is not where users think of paths as starting. */
export function inProject(path: string): string {
  // Mocks make up a root, so a unit test's paths start where it runs.
  return resolve((onRealEngine() && pulumi.runtime.getRootDirectory()) || ".", path);
}

/** Options without the hooks and transforms on which mocks would throw. */
export function forEngine<T extends pulumi.ResourceOptions>({ hooks, transforms, ...opts }: T): T {
  return (onRealEngine() ? { ...opts, hooks, transforms: transforms?.map(withSdkSettings) } : opts) as T;
}
