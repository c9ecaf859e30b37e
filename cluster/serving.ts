/** Whether a pod that started now would get a working proxy. `status` reports it, and `restart` waits for it. */
import { type Manifest, qualifiedName } from "../core/kubernetes/manifest";
import type { Admission } from "../core/linkerd/admission";
import { PROXY_INJECTOR } from "../core/linkerd/catalogue";
import { identityFaults, injectorTrustFaults } from "../core/linkerd/health";
import { injectionOf, servedNamespaces, trialLabels } from "../core/linkerd/injection";
import { absenceFault, admissionFaults, backingFaults, shortfallsOf } from "../core/linkerd/serving";
import type { Sight, WebhookSight } from "../core/linkerd/sight";
import { clientConfigOf, configurationRef } from "../core/linkerd/webhooks";
import { backingOf, type Sender, tryAdmission } from "./admission";
import type { Cluster } from "./cluster";
import { collect, type Readable } from "./reading";

const MOST_TRIALS = 3;

/** `faults` where a trial told whether the injector works, and otherwise why none did. */
export type Trials = { readonly faults: string[] } | { readonly undecided: string; readonly isForbidden: boolean };

/** A quota or a policy may refuse the pod in one namespace, so it tries a few. `only` is the user's own choice. */
export async function tryInjector(
  cluster: Sender,
  { injection, pods }: Pick<Sight, "injection" | "pods">,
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
export async function endpointFaults(
  cluster: Sender,
  { server, configuration }: Pick<WebhookSight, "server" | "configuration">,
): Promise<string[]> {
  const { service } = clientConfigOf(configuration) ?? {};
  return service ? backingFaults(server, qualifiedName({ metadata: service }), await backingOf(cluster, service)) : [];
}

/** What shows that the injector does not work. Where no trial pod can be sent, its endpoints decide. */
export async function injectorFaults(cluster: Cluster): Promise<string[]> {
  const configuration = await cluster.get(configurationRef(PROXY_INJECTOR));
  if (!configuration) return [absenceFault(PROXY_INJECTOR)];
  const listed = await cluster.send<{ items: Manifest[] }>("/api/v1/namespaces?limit=100", { expected: 403 });
  const injection = injectionOf(configuration, {}, listed.body?.items ?? []);
  const trials = await tryInjector(cluster, { injection, pods: [] });
  if ("faults" in trials && trials.faults.length === 0) return [];
  return [
    ...(await endpointFaults(cluster, { server: PROXY_INJECTOR, configuration })),
    ...("faults" in trials ? trials.faults : []),
  ].slice(0, 1);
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
