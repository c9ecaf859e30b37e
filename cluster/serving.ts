/** Whether a pod that started now would get a working proxy. `status` reports it, and `restart` waits for it. */
import { qualifiedName } from "../core/kubernetes/manifest";
import type { Admission } from "../core/linkerd/admission";
import { PROXY_INJECTOR } from "../core/linkerd/catalogue";
import { identityFaults, injectorTrustFaults } from "../core/linkerd/health";
import { servedNamespaces, trialLabels } from "../core/linkerd/injection";
import { absenceFault, admissionFaults, backingFaults, shortfallsOf } from "../core/linkerd/serving";
import type { Sight, WebhookSight } from "../core/linkerd/sight";
import { clientConfigOf } from "../core/linkerd/webhooks";
import { backingOf, type Sender, tryAdmission } from "./admission";
import { collect, type Readable } from "./reading";

const MOST_TRIALS = 3;

/** `faults` where a trial told whether the injector works, and otherwise why none did. */
export type Trials = { readonly faults: string[] } | { readonly undecided: string; readonly isForbidden: boolean };

/** A quota or a policy may refuse the pod in one namespace, so it tries a few. `only` is the user's own choice. */
export async function tryInjector(
  cluster: Sender,
  { injection, pods }: Sight,
  only?: string,
  first?: string,
): Promise<Trials> {
  const served = new Set(servedNamespaces(injection));
  const likely = new Set([first, "default", ...pods.map(({ workload }) => workload.namespace), ...served]);
  const chosen = (only ? [only] : [...likely]).filter((name) => served.has(name ?? "")) as string[];
  const refusals: Extract<Admission, { reason: string }>[] = [];
  for (const namespace of chosen.slice(0, MOST_TRIALS)) {
    const admission = await tryAdmission(cluster, { namespace, labels: trialLabels(injection) });
    const faults = admissionFaults(admission, namespace);
    if (faults) return { faults };
    if ("reason" in admission) refusals.push(admission);
  }
  const none = only ? `it does not serve a namespace ${only}` : "it serves no namespace";
  return {
    undecided: refusals[0]?.reason ?? none,
    isForbidden: refusals.every(({ result }) => result === "forbidden"),
  };
}

/** None for a webhook that is called by its URL. */
export async function endpointFaults(cluster: Sender, { server, configuration }: WebhookSight): Promise<string[]> {
  const { service } = clientConfigOf(configuration) ?? {};
  return service ? backingFaults(server, qualifiedName({ metadata: service }), await backingOf(cluster, service)) : [];
}

/** Why no pod should be replaced now. Where other policies refuse every trial pod, the rest of the evidence decides. */
export async function startFaults(cluster: Readable, sight: Sight, only?: string, first?: string): Promise<string[]> {
  const { namespace } = sight;
  const injector = sight.webhooks.find(({ server }) => server === PROXY_INJECTOR);
  if (!injector) return [absenceFault(PROXY_INJECTOR)];
  const [deployments, endpoints, trials] = await Promise.all([
    collect(cluster.each("apps/v1", "Deployment", { namespace })),
    endpointFaults(cluster, injector),
    tryInjector(cluster, sight, only, first),
  ]);
  const fix = "Let this account create pods in a namespace that it serves, and name that with --trial-namespace.";
  return [
    ...identityFaults(sight).map((fault) => `A new pod would get no identity. ${fault}`),
    ...injectorTrustFaults(sight),
    ...shortfallsOf(deployments, namespace).flatMap(({ isDown, message }) => (isDown ? message : [])),
    ...endpoints,
    ...("faults" in trials
      ? trials.faults
      : trials.isForbidden
        ? [`The injector cannot be tried (${trials.undecided}). ${fix}`]
        : []),
  ];
}
