/** Reading any Linkerd, with no stack to say what it should be. */
import { readYaml } from "../core/yaml";
import { coreRef, isRecord, type Manifest, type ObjectRef } from "../core/kubernetes/manifest";
import { troubleOf } from "../core/kubernetes/replicas";
import { PROXY_INJECTOR, VIZ_SERVERS, WEBHOOKS } from "../core/linkerd/catalogue";
import type { Sight } from "../core/linkerd/health";
import * as names from "../core/linkerd/names";
import { clientConfigOf, configurationRef, possibleSecrets } from "../core/linkerd/webhooks";
import * as live from "../core/rotation/live";
import { controllerOf } from "../core/rotation/proxies";
import { type MeshedPod, meshedPodOf } from "../core/rotation/staleness";
import { ClusterError } from "./cluster";
import type { LiveCluster } from "./live";
import { readTrustAnchors, trustRootsRef } from "./rotation";

export interface Inspection {
  /** Default: the one that the injector's configuration names. */
  readonly namespace?: string;
  readonly propagationSeconds: number;
  /** Reads each pod's metadata, and the rest of only one pod for each bundle. */
  readonly isBrief?: boolean;
}

type Get = (ref: ObjectRef) => Promise<Manifest | undefined>;

interface Values {
  linkerdVersion?: string;
  identityTrustAnchorsPEM?: string;
  proxy?: { image?: { version?: string } };
}

/** What it may not read is listed in `unread`. It rejects only if it finds no Linkerd at all. */
export async function inspect(cluster: LiveCluster, options: Inspection): Promise<Sight> {
  const unread = new Set<string>();
  const note = (error: unknown): undefined => {
    if (!(error instanceof ClusterError)) throw error;
    unread.add(error.message);
  };
  const get: Get = (ref) => cluster.get(ref).catch(note);
  const injector = clientConfigOf(await get(configurationRef(PROXY_INJECTOR)));
  const namespace = options.namespace ?? injector?.service?.namespace ?? names.DEFAULT_NAMESPACE;

  const now = cluster.now();
  const [config, roots, trust, webhooks, pods] = await Promise.all([
    get(coreRef("ConfigMap", names.LINKERD_CONFIG_MAP, namespace)),
    get(trustRootsRef(namespace)),
    readTrustAnchors({ get, now: () => now }, namespace),
    readWebhooks(get, namespace, now),
    readPods(cluster, namespace, options.isBrief).catch(note),
  ]);
  if (!config && !roots)
    throw new ClusterError(
      [...unread][0] ?? `it has no Linkerd in the namespace ${namespace}. Name another with --namespace`,
    );

  const values = valuesOf(config);
  // Before 2.11, the bundle is only among the values.
  const bundles = roots
    ? live.trustRootsIn(roots, now)
    : live.configuredRootsIn(config!, values.identityTrustAnchorsPEM, now);
  return {
    namespace,
    now,
    webhooks,
    propagationSeconds: options.propagationSeconds,
    anchors: { ...trust, bundles },
    certificateLifetime: live.proxyCertificateLifetime(config),
    controlPlane: config && { version: values.linkerdVersion },
    proxyVersion: values.proxy?.image?.version || values.linkerdVersion,
    pods: pods ?? [],
    unread: [...unread],
  };
}

/** 2.9 has them under `global`. */
function valuesOf(config: Manifest | undefined): Values {
  const values = readYaml(live.dataOf(config, "values") ?? "", { lenient: true });
  if (values === undefined) throw new ClusterError(`the values in its ${names.LINKERD_CONFIG_MAP} are not YAML`);
  return isRecord(values) ? { ...(values.global as object), ...values } : {};
}

async function readWebhooks(get: Get, namespace: string, now: Date): Promise<Sight["webhooks"]> {
  const found = [...WEBHOOKS, ...VIZ_SERVERS].map(async (webhook) => {
    const configuration = await get(configurationRef(webhook));
    if (!configuration) return [];
    const home = clientConfigOf(configuration)?.service?.namespace ?? namespace;
    const [current, legacy] = possibleSecrets(webhook).map(({ name }) => coreRef("Secret", name, home));
    const secret = (await get(current!)) ?? (await get(legacy!));
    const trust = { bundles: live.caBundleIn(configuration, now), secrets: live.certificateIn(secret, now) };
    return [
      [
        webhook.shortName,
        { ...trust, haveSigned: live.haveSignedIn([secret]), trouble: troubleOf(configuration) },
      ] as const,
    ];
  });
  return Object.fromEntries((await Promise.all(found)).flat());
}

async function readPods(cluster: LiveCluster, namespace: string, isBrief = false): Promise<MeshedPod[]> {
  const specs = new Map<string, unknown>();
  /** Pods with one hash hold one bundle. Those of the control plane hold it in another way. */
  async function whole({ metadata }: Manifest): Promise<Manifest> {
    const pod = { apiVersion: "v1", kind: "Pod", metadata };
    const hash = metadata.annotations?.[names.TRUST_ROOT_ANNOTATION];
    const key = `${metadata.labels?.[names.COMPONENT_LABEL]} ${hash ?? controllerOf(pod)?.uid ?? metadata.uid}`;
    if (!specs.get(key)) specs.set(key, (await cluster.getNow(pod))?.spec);
    return { ...pod, spec: specs.get(key) };
  }

  const pods: MeshedPod[] = [];
  const query = isBrief ? { isBrief, labelSelector: `${names.CONTROL_PLANE_NS_LABEL}=${namespace}` } : {};
  for await (const listed of cluster.pods(query)) {
    const pod = isBrief ? await whole(listed) : listed;
    const meshed = pod.spec ? meshedPodOf(pod, namespace) : undefined;
    if (meshed) pods.push(meshed);
  }
  return pods;
}
