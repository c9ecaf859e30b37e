import { meshedWorkloads, readConfig } from "../cluster/rotation";
import { isManagedByPulumi } from "../core/kubernetes/ownership";
import { DEFAULT_TRUST_DOMAIN } from "../core/linkerd/names";
import { quote, when } from "../core/problems";
import { configuredValue } from "../core/rotation/live";
import { restartCommands } from "../core/rotation/words";
import { type Guard, runningIfAny } from "./guard";

export const trustDomain: Guard<"install"> = {
  name: "trust-domain",
  refuses: "A change of `trustDomain` while any workload is meshed.",
  about: "install",
  reads: () => ["trustDomain"],
  async judge({ namespace, trustDomain: wanted }, evidence) {
    const cluster = await runningIfAny(evidence);
    if (!cluster) {
      const given = (await evidence.state()).self?.outputs.given as { trustDomain?: string } | undefined;
      const last = given ? (given.trustDomain ?? DEFAULT_TRUST_DOMAIN) : wanted;
      const fix = "It can change only while no workload is meshed: to show that, name the cluster in rotation.observe.";
      return when(
        last !== wanted,
        "trustDomain",
        `is ${quote(wanted)}, but the last export has ${quote(last)}. ${fix}`,
      );
    }
    const config = await readConfig(cluster, namespace);
    const running = configuredValue(config, "identityTrustDomain");
    if (!config || !running || running === wanted) return [];
    const message = `is ${quote(wanted)}, but the running proxies use ${quote(running)}: set it to that`;
    if (!isManagedByPulumi(config) && !evidence.component.isExport) return [{ path: "trustDomain", message }];
    const pods = await meshedWorkloads(cluster, namespace);
    const way = "It can change only while no workload is meshed. Turn injection off for these, and restart them:";
    return when(pods.length > 0, "trustDomain", `${message}. ${way}\n${restartCommands(pods)}`);
  },
};
