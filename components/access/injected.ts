/** The wait until the injector gives a pod in a namespace its proxy. */
import { setTimeout as sleep } from "node:timers/promises";
import { tryAdmission } from "../../cluster/admission";
import type { Cluster } from "../../cluster/cluster";
import { injectorFaults } from "../../cluster/serving";
import type { MeshedNamespaceSettings } from "../../core/access/settings";
import { PROXY_INJECTOR } from "../../core/linkerd/catalogue";
import { canTakeProxy, injectionOf, trialLabels } from "../../core/linkerd/injection";
import { INIT_CONTAINER, INJECT_ANNOTATION, PROXY_CONTAINER } from "../../core/linkerd/names";
import { admissionFaults } from "../../core/linkerd/serving";
import { configurationRef } from "../../core/linkerd/webhooks";
import { count, type Problem, when } from "../../core/problems";
import { workloadOf } from "../../core/rotation/proxies";
import { restartCommands } from "../../core/rotation/words";
import { SECOND } from "../../core/time";
import { ifSeen } from "../../guards/guard";
import type { Scope } from "../scope/scope";

export async function untilInjected(
  scope: Scope,
  { namespace, timeoutSeconds }: MeshedNamespaceSettings,
): Promise<Problem[]> {
  const cluster = await scope.sources.cluster();
  for (const deadline = Date.now() + timeoutSeconds * SECOND; ; await sleep(SECOND / 2)) {
    const fault = await faultIn(cluster.afresh(), namespace);
    if (fault && Date.now() < deadline) continue;
    return when(
      fault,
      `Namespace ${namespace}`,
      `gives no pod a proxy after ${count(timeoutSeconds, "second")}, so nothing that uses its name is deployed. ${fault}`,
    );
  }
}

async function faultIn(cluster: Cluster, namespace: string): Promise<string | undefined> {
  // An application's account may not read the injector's configuration.
  const configuration = await ifSeen(cluster.get(configurationRef(PROXY_INJECTOR)));
  const labels = trialLabels(injectionOf(configuration, {}, []));
  const admission = await tryAdmission(cluster, { namespace, labels, inherits: true });
  const faults = admissionFaults(admission, namespace);
  if (faults || !("reason" in admission)) return faults?.[0];
  if (admission.result === "forbidden") return `Let this account create pods there: ${admission.reason}`;
  // Pod Security and quotas come after the injector, and name the containers that they refuse.
  if ([PROXY_CONTAINER, INIT_CONTAINER].some((name) => admission.reason.includes(name))) return undefined;
  if (/serviceaccount "default" not found|namespaces "[^"]+" not found/.test(admission.reason)) return admission.reason;
  return (await injectorFaults(cluster))[0];
}

/** A pod gets its proxy only as it starts. */
export async function warnOfUnmeshed(scope: Scope, namespace: string): Promise<void> {
  const pods =
    (await ifSeen(scope.sources.cluster().then((cluster) => cluster.list("v1", "Pod", { namespace })))) ?? [];
  const injection = { projectsToken: true, namespaces: new Map() };
  const lacking = pods.filter(
    ({ metadata, spec, status }) =>
      !/Succeeded|Failed/.test(String((status as { phase?: string } | undefined)?.phase)) &&
      !metadata.deletionTimestamp &&
      metadata.annotations?.[INJECT_ANNOTATION] !== "disabled" &&
      canTakeProxy(spec, injection),
  );
  if (lacking.length > 0)
    scope.gate.warn(
      `${count(lacking.length, "pod")} in ${namespace} will get a proxy only after a restart:\n${restartCommands(lacking.map(workloadOf))}`,
    );
}
