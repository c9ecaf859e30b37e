import { meshedWorkloads, readConfig } from "../cluster/rotation";
import { isManagedByPulumi } from "../core/kubernetes/ownership";
import { quote, when } from "../core/problems";
import { configuredValue } from "../core/rotation/live";
import { restartCommands } from "../core/rotation/words";
import type { Guard } from "./guard";

export const trustDomain: Guard<"install"> = {
  name: "trust-domain",
  refuses: "A change of `trustDomain` while any workload is meshed.",
  about: "install",
  reads: () => ["trustDomain"],
  async judge({ namespace, trustDomain: wanted }, evidence) {
    const cluster = await evidence.cluster();
    const config = await readConfig(cluster, namespace);
    const running = configuredValue(config, "identityTrustDomain");
    if (!config || !running || running === wanted) return [];
    const message = `is ${quote(wanted)}, but the running proxies use ${quote(running)}: set it to that`;
    if (!isManagedByPulumi(config)) return [{ path: "trustDomain", message }];
    const pods = await meshedWorkloads(cluster, namespace);
    const way = "It can change only while no workload is meshed. Turn injection off for these, and restart them:";
    return when(pods.length > 0, "trustDomain", `${message}. ${way}\n${restartCommands(pods)}`);
  },
};
