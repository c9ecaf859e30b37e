import * as pulumi from "@pulumi/pulumi";
import { peek } from "./inputs";
import type { Connection } from "./kubeconfig";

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
  // A provider's inputs are Outputs on it at run time, though its types do not say so.
  const outputs = provider as unknown as Record<string, pulumi.Output<string> | undefined>;
  return peek(Object.fromEntries(SETTINGS.map((key) => [key, outputs[key]])));
}
