import { meshedWorkloads } from "../../cluster/rotation";
import type { Settings } from "../../core/args/defaults";
import { coreRef } from "../../core/kubernetes/manifest";
import { isManagedByPulumi } from "../../core/kubernetes/ownership";
import { PROXY_INJECTOR } from "../../core/linkerd/catalogue";
import { LINKERD_CONFIG_MAP } from "../../core/linkerd/names";
import { configurationRef, type WebhookConfiguration } from "../../core/linkerd/webhooks";
import { quote, when } from "../../core/problems";
import { configuredValue } from "../../core/rotation/live";
import { restartCommands } from "../../core/rotation/words";
import { Scope } from "../scope/scope";

/** Refuses settings that would move a running Linkerd, or rename its identities. */
export function guardInstall(scope: Scope, { namespace, trustDomain }: Settings): void {
  scope.checkCluster(
    async (cluster) => {
      const injector = (await cluster.get(configurationRef(PROXY_INJECTOR))) as
        Partial<WebhookConfiguration> | undefined;
      const running = injector?.webhooks?.[0]?.clientConfig.service?.namespace;
      return when(
        running && running !== namespace,
        "namespace",
        `is ${quote(namespace)}, but this cluster's Linkerd runs in ${quote(running)}. A cluster holds one: use that namespace, or remove that install first.`,
      );
    },
    ["namespace"],
  );
  scope.checkCluster(
    async (cluster) => {
      const config = await cluster.get(coreRef("ConfigMap", LINKERD_CONFIG_MAP, namespace));
      const running = configuredValue(config, "identityTrustDomain");
      if (!config || !running || running === trustDomain) return [];
      const message = `is ${quote(trustDomain)}, but the running proxies use ${quote(running)}: set it to that`;
      if (!isManagedByPulumi(config)) return [{ path: "trustDomain", message }];
      const pods = await meshedWorkloads(cluster, namespace);
      const way = `It can change only while no workload is meshed. Turn injection off for these, and restart them:`;
      return when(pods.length > 0, "trustDomain", `${message}. ${way}\n${restartCommands(pods)}`);
    },
    ["trustDomain"],
  );
}
