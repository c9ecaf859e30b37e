import { resolve } from "node:path";
import * as pulumi from "@pulumi/pulumi";
import { ClusterError } from "../../cluster/cluster";
import type { Connection } from "../../cluster/kubeconfig";
import { providerInput } from "../../core/sdk-internals";

export interface ProviderSettings extends Connection {
  readonly enableServerSideApply?: string;
  readonly renderYamlToDirectory?: string;
}

const SETTINGS = ["kubeconfig", "context", "cluster", "enableServerSideApply", "renderYamlToDirectory"] as const;

/** Undefined stands for the default provider. */
export function kubernetesProviderOf(resource: pulumi.Resource): pulumi.ProviderResource | undefined {
  return resource.getProvider("kubernetes:core/v1:Namespace");
}

/** False under mocks. `hasEngine()` can be false on the real engine too. */
export function onRealEngine(): boolean {
  return pulumi.runtime.getEngine() !== undefined;
}

/** The settings of a resource's Kubernetes provider; undefined while any is unknown. */
export async function providerSettingsOf(resource: pulumi.Resource): Promise<ProviderSettings | undefined> {
  const provider = kubernetesProviderOf(resource);
  if (!provider) {
    const config = new pulumi.Config("kubernetes");
    const fromConfig = Object.fromEntries(SETTINGS.map((key) => [key, config.get(key)]));
    const enableServerSideApply = fromConfig.enableServerSideApply ?? process.env.PULUMI_K8S_ENABLE_SERVER_SIDE_APPLY;
    return { ...fromConfig, enableServerSideApply };
  }
  const values = await Promise.all(
    SETTINGS.map((key) => {
      const input = providerInput(provider, key);
      // Falling back to the current context would check some other cluster.
      if (!input) throw new ClusterError(`the provider does not show its ${key}`);
      return input;
    }),
  );
  return pulumi.containsUnknowns(values) ? undefined : Object.fromEntries(SETTINGS.map((key, i) => [key, values[i]]));
}

/** Pulumi runs a program in the folder of its `main`, which is not where users think of paths as starting. */
export function inProject(path: string): string {
  // Mocks make up a root, so a unit test's paths start where it runs.
  return resolve((onRealEngine() && pulumi.runtime.getRootDirectory()) || ".", path);
}
