/** Reading the trust that a cluster really holds. */
import type { Settings } from "../core/args/defaults";
import { coreRef, type Manifest, type ObjectRef } from "../core/kubernetes/manifest";
import { isManagedByPulumi } from "../core/kubernetes/ownership";
import { ISSUER_SECRET, LINKERD_CONFIG_MAP, TRUST_ROOTS_CONFIG_MAP } from "../core/linkerd/names";
import { namespacesOf, type ServerSettings, serversOf } from "../core/linkerd/servers";
import { configurationRef } from "../core/linkerd/webhooks";
import { IDENTITY_INTERMEDIATE, WEBHOOK_INTERMEDIATE } from "../core/pki/cert-manager";
import { Certificate, chainOf } from "../core/pki/x509";
import * as live from "../core/rotation/live";
import type { DataPlane } from "../core/rotation/blockers";
import { type Proxy, proxyOf, type Workload } from "../core/rotation/proxies";
import { certificatesOf, distinct, type Holding, type LiveTrust, type WantedTrust } from "../core/rotation/step";
import type { TrustKind } from "../core/rotation/words";
import type { ClusterReader } from "./cluster";

export type RotationSettings = ServerSettings & Pick<Settings, "propagationSeconds" | "adopt">;

/** What gives single objects: a cluster, or the copies in a stack's state. */
export type ObjectReader = Pick<ClusterReader, "get" | "now">;

export function readConfig(cluster: ObjectReader, namespace: string): Promise<Manifest | undefined> {
  return cluster.get(coreRef("ConfigMap", LINKERD_CONFIG_MAP, namespace));
}

export function trustRootsRef(namespace: string): ObjectRef {
  return coreRef("ConfigMap", TRUST_ROOTS_CONFIG_MAP, namespace);
}

/** `own` are the roots that are wanted there. */
export async function readTrustAnchors(
  cluster: ObjectReader,
  namespace: string,
  own: readonly Certificate[] = [],
): Promise<LiveTrust> {
  const [roots, ...held] = await Promise.all([
    cluster.get(trustRootsRef(namespace)),
    ...[ISSUER_SECRET, IDENTITY_INTERMEDIATE].map((name) => cluster.get(coreRef("Secret", name, namespace))),
  ]);
  const now = cluster.now();
  const secrets = held.flatMap((secret) => live.certificateIn(secret, now));
  const bundles = live.trustRootsIn(roots, now);
  // Without the ConfigMap, as before Linkerd 2.11, an issuer from none of the wanted roots stands for its own.
  const strangers = secrets.filter(({ certificates }) => !chainOf(certificates, own));
  return { bundles: bundles.length > 0 ? bundles : strangers, secrets, haveSigned: live.haveSignedIn(held) };
}

export async function readDataPlane(cluster: ClusterReader, namespace: string): Promise<DataPlane> {
  const proxies: Proxy[] = [];
  for await (const pod of cluster.pods()) {
    const proxy = proxyOf(pod, namespace);
    if (proxy) proxies.push(proxy);
  }
  const config = await readConfig(cluster, namespace);
  return { proxies, certificateLifetime: live.proxyCertificateLifetime(config) };
}

/** One entry for each pod with a proxy, outside the control plane. */
export async function meshedWorkloads(cluster: ClusterReader, namespace: string): Promise<Workload[]> {
  const { proxies } = await readDataPlane(cluster, namespace);
  return proxies.map(({ workload }) => workload).filter((workload) => workload.namespace !== namespace);
}

async function caBundles(cluster: ObjectReader, settings: RotationSettings): Promise<Holding[]> {
  const refs = serversOf(settings).map(configurationRef);
  const configurations = await Promise.all(refs.map((ref) => cluster.get(ref)));
  return configurations.flatMap((configuration) => live.caBundleIn(configuration, cluster.now()));
}

/**
 * Under `adopt`, what the API server trusts for the webhooks stays in the bundle: the chart's self-signed certificates,
 * and any CA that is none of `own`, the roots that the stack has or wants.
 */
export async function inheritedCertificates(
  cluster: ClusterReader,
  settings: RotationSettings,
  own: readonly string[],
): Promise<Certificate[]> {
  if (!settings.adopt) return [];
  return distinct((await caBundles(cluster, settings)).flatMap(({ certificates }) => certificates))
    .filter((certificate) => certificate.isValidAt(cluster.now()) && !own.includes(certificate.fingerprint))
    .sort((a, b) => a.fingerprint.localeCompare(b.fingerprint));
}

/** `isForeign` says that some Secret is not Pulumi's yet. */
export async function readWebhookAuthorities(
  cluster: ObjectReader,
  settings: RotationSettings,
): Promise<LiveTrust & { isForeign: boolean }> {
  const servers = serversOf(settings);
  const refs = [
    ...servers.map(({ secret, namespace }) => coreRef("Secret", secret.name, namespace)),
    ...namespacesOf(servers).map((namespace) => coreRef("Secret", WEBHOOK_INTERMEDIATE, namespace)),
  ];
  const [bundles, held] = await Promise.all([
    caBundles(cluster, settings),
    Promise.all(refs.map((ref) => cluster.get(ref))),
  ]);
  const secrets = held.flatMap((secret) => live.certificateIn(secret, cluster.now()));
  const isForeign = held.some((secret) => secret && !isManagedByPulumi(secret));
  return { bundles, secrets, haveSigned: live.haveSignedIn(held), isForeign };
}

export function readTrust(
  cluster: ObjectReader,
  settings: RotationSettings,
  kind: TrustKind,
  { roots }: WantedTrust,
): Promise<LiveTrust> {
  if (kind === "webhookAuthorities") return readWebhookAuthorities(cluster, settings);
  return readTrustAnchors(cluster, settings.namespace, certificatesOf(roots));
}
