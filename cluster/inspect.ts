/** Reading any Linkerd, with no stack to say what it should be. */
import { coreRef, isRecord, type Manifest } from "../core/kubernetes/manifest";
import { PROXY_INJECTOR, VIZ_SERVERS, WEBHOOKS } from "../core/linkerd/catalogue";
import { injectionOf } from "../core/linkerd/injection";
import * as names from "../core/linkerd/names";
import type { ChartValues, Sight } from "../core/linkerd/sight";
import { clientConfigOf, configurationRef } from "../core/linkerd/webhooks";
import * as live from "../core/rotation/live";
import { readYaml } from "../core/yaml";
import { ClusterError } from "./cluster";
import { readPods } from "./pods";
import type { Reading } from "./reading";
import { readTrustAnchors, trustRootsRef } from "./rotation";

export interface Inspection {
  /** Default: the one that the injector's configuration names. */
  readonly namespace?: string;
  readonly propagationSeconds: number;
  /** Reads each pod's metadata, and the rest of only one pod for each bundle. */
  readonly isBrief?: boolean;
}

/** What it may not read is noted in `reading`. It rejects only if it finds no Linkerd at all. */
export async function inspect(reading: Reading, options: Inspection): Promise<Sight> {
  const { cluster, get, unread } = reading;
  const injector = await get(configurationRef(PROXY_INJECTOR));
  const namespace = options.namespace ?? clientConfigOf(injector)?.service?.namespace ?? names.DEFAULT_NAMESPACE;

  const now = cluster.now();
  const [config, roots, trust, webhooks, namespaces] = await Promise.all([
    get(coreRef("ConfigMap", names.LINKERD_CONFIG_MAP, namespace)),
    get(trustRootsRef(namespace)),
    readTrustAnchors({ get, now: () => now }, namespace),
    readWebhooks(reading, namespace, now),
    reading.list("v1", "Namespace", { isBrief: true }),
  ]);
  if (!config && !roots)
    throw new ClusterError(
      [...unread][0] ?? `it has no Linkerd in the namespace ${namespace}. Name another with --namespace`,
    );

  const values = valuesOf(config);
  const injection = injectionOf(injector, values, namespaces ?? []);
  const pods = await reading.attempt(readPods(cluster, namespace, injection, options.isBrief));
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
    values: config && values,
    injection,
    proxyVersion: values.proxy?.image?.version || values.linkerdVersion,
    pods: pods ?? [],
    isPartial: unread.size > 0 || !reading.readsSecrets,
  };
}

/** 2.9 has them under `global`. */
function valuesOf(config: Manifest | undefined): ChartValues {
  const values = readYaml(live.dataOf(config, "values") ?? "", { lenient: true });
  if (values === undefined) throw new ClusterError(`the values in its ${names.LINKERD_CONFIG_MAP} are not YAML`);
  return isRecord(values) ? { ...(values.global as object), ...values } : {};
}

async function readWebhooks(reading: Reading, namespace: string, now: Date): Promise<Sight["webhooks"]> {
  const found = [...WEBHOOKS, ...VIZ_SERVERS].map(async (server) => {
    const configuration = await reading.get(configurationRef(server));
    if (!configuration) return [];
    const secret = await reading.secretOf(server, clientConfigOf(configuration)?.service?.namespace ?? namespace);
    const trust = { bundles: live.caBundleIn(configuration, now), secrets: live.certificateIn(secret, now) };
    return [{ ...trust, haveSigned: live.haveSignedIn([secret]), server, configuration }];
  });
  return (await Promise.all(found)).flat();
}
