/** Reading the two clusters of a link. */
import { coreRef, describeObject, fromBase64 } from "../core/kubernetes/manifest";
import { LINKS } from "../core/linkerd/extensions";
import { LINK, type LinkSettings, type Remote } from "../core/linkerd/link";
import { probePortOf, readGateway, serviceRef } from "../core/linkerd/link-gateway";
import type { Trust } from "../core/linkerd/link-trust";
import { DEFAULT_TRUST_DOMAIN, ISSUER_SECRET } from "../core/linkerd/names";
import { parseVersion } from "../core/linkerd/version";
import { type Problem, quote, when } from "../core/problems";
import { certificateIn, configuredValue, dataOf, trustRootsIn } from "../core/rotation/live";
import { type ClusterReader, ClusterError } from "./cluster";
import { type ClusterEntry, type Connection, contentOf, NoKubeconfigError, profileOf } from "./kubeconfig";
import { LiveCluster } from "./live";
import { readConfig, trustRootsRef } from "./rotation";

/** The first milestone whose multicluster chart runs the links' controllers. */
const FIRST_MINOR = 18;

/** A cluster's running Linkerd. */
export interface Installed {
  /** Of its `linkerd-config`, which tells one cluster from another. */
  readonly uid: unknown;
  readonly version?: string;
  readonly clusterDomain: string;
  readonly trustDomain: string;
  readonly trust: Trust;
}

export interface RemoteReading {
  readonly installed?: Installed;
  /** Undefined if there are problems. */
  readonly remote?: Remote;
  readonly problems: Problem[];
}

export async function readInstalled(cluster: ClusterReader, namespace: string): Promise<Installed | undefined> {
  const [config, roots, issuer] = await Promise.all([
    readConfig(cluster, namespace),
    cluster.get(trustRootsRef(namespace)),
    cluster.get(coreRef("Secret", ISSUER_SECRET, namespace)),
  ]);
  if (!config) return undefined;
  const clusterDomain = configuredValue(config, "clusterDomain") ?? DEFAULT_TRUST_DOMAIN;
  return {
    uid: config.metadata.uid,
    version: configuredValue(config, "linkerdVersion"),
    clusterDomain,
    trustDomain: configuredValue(config, "identityTrustDomain") ?? clusterDomain,
    trust: {
      anchors: trustRootsIn(roots, cluster.now())[0]?.certificates ?? [],
      issuer: certificateIn(issuer, cluster.now())[0]?.certificates ?? [],
    },
  };
}

/** No fault of the remote cluster's is thrown. */
export async function readRemote(connection: Connection, settings: LinkSettings): Promise<RemoteReading> {
  try {
    return await read(await LiveCluster.connect(connection), connection, settings);
  } catch (error) {
    if (error instanceof NoKubeconfigError)
      return { problems: when(true, "remote.kubeconfig", "is neither a file nor a kubeconfig's text. Correct it.") };
    if (!(error instanceof ClusterError)) throw error;
    const fix = "Check that it is up, and its kubeconfig, its context and your permissions there.";
    return { problems: when(true, "remote", `cannot be read: ${error.message}. ${fix}`) };
  }
}

async function read(cluster: LiveCluster, connection: Connection, settings: LinkSettings): Promise<RemoteReading> {
  const { namespace, multiclusterNamespace, serviceAccountName } = settings.remote;
  const installed = await readInstalled(cluster, namespace);
  if (!installed) return { problems: noLinkerd("the remote cluster", "remote.namespace", namespace) };

  const secrets = await cluster.list("v1", "Secret", { namespace: multiclusterNamespace });
  const token = secrets
    .filter(({ type }) => type === "kubernetes.io/service-account-token")
    .filter(({ metadata }) => metadata.annotations?.["kubernetes.io/service-account.name"] === serviceAccountName)
    .map((secret) => dataOf(secret, "token"))
    .find(Boolean);
  if (!token) {
    const message =
      `the remote cluster has no token for the ServiceAccount ${multiclusterNamespace}/${serviceAccountName}. ` +
      "Give its Mesh extensions.multicluster, or correct remote.multiclusterNamespace and remote.serviceAccountName.";
    return { installed, problems: when(true, "remote", message) };
  }

  const wanted = settings.gateway;
  const { gateway, problems = [] } = wanted ? readGateway(wanted, await cluster.get(serviceRef(wanted))) : {};
  if (problems.length > 0) return { installed, problems };
  const { version, clusterDomain, trustDomain } = installed;
  const profile = profileOf(connection);
  const access = { context: profile.context!, cluster: portable(profile.cluster), token: fromBase64(token) };
  return { installed, remote: { ...access, version, clusterDomain, trustDomain, gateway }, problems };
}

/** A pod cannot read a file of this machine. */
function portable({ "certificate-authority": file, ...entry }: ClusterEntry): ClusterEntry {
  const authority = contentOf(entry["certificate-authority-data"], file);
  return { ...entry, "certificate-authority-data": authority?.toString("base64") };
}

function noLinkerd(where: string, path: string, namespace: string): Problem[] {
  const fix = `Install it first, and if this stack does, name its Mesh in dependsOn. Or correct ${path}.`;
  return when(true, path, `${where} has no Linkerd in the namespace ${quote(namespace)}. ${fix}`);
}

/** What the cluster that gets the link lacks for it. `probePort` is the remote gateway's. */
export async function localProblems(
  cluster: ClusterReader,
  installed: Installed | undefined,
  { clusterName, namespace, multiclusterNamespace, gateway }: LinkSettings,
  probePort: string | undefined,
): Promise<Problem[]> {
  if (!installed) return noLinkerd("this cluster", "namespace", namespace);
  const isOld = (parseVersion(installed.version ?? "")?.minor ?? FIRST_MINOR) < FIRST_MINOR;
  const isServed = await cluster.serves(LINK.apiVersion, LINK.kind);
  if (isOld || (!isServed && (await cluster.serves(LINKS.apiVersion, LINKS.kind)))) {
    const message =
      `${isOld ? `runs Linkerd ${installed.version}` : "has an old multicluster extension"}, and only from ` +
      `2.${FIRST_MINOR} does the chart run a link's controller. Upgrade Linkerd and the extension, or until then use ` +
      "`linkerd multicluster link`.";
    return when(true, "cluster", message);
  }

  const probeSetting = probePort && probePort !== "4191" ? `, gateway: { probe: { port: ${probePort} } }` : "";
  const entry = `{ link: { ref: { name: "${clusterName}" } }${gateway ? probeSetting : ", gateway: { enabled: false }"} }`;
  const order = "If this stack has that Mesh, name it in dependsOn.";
  if (!isServed) {
    const fix = `Give its Mesh extensions: { multicluster: { values: { controllers: [${entry}] } } }. ${order}`;
    return when(true, "cluster", `has no multicluster extension. ${fix}`);
  }
  const metadata = { name: `controller-${clusterName}`, namespace: multiclusterNamespace };
  const controller = { apiVersion: "apps/v1", kind: "Deployment", metadata };
  const list = "the list extensions.multicluster.values.controllers of this cluster's Mesh";
  if (!(await cluster.get(controller))) {
    const fix = `Add ${entry} to ${list}. ${order} If the extension is in another namespace, set multiclusterNamespace.`;
    return when(true, "clusterName", `has no controller: ${describeObject(controller)} does not exist. ${fix}`);
  }
  if (!gateway || !probePort) return [];
  const ref = serviceRef({ name: `probe-${clusterName}`, namespace: multiclusterNamespace });
  const probe = await cluster.get(ref);
  return when(
    !probe || String(probePortOf(probe)) !== probePort,
    "gateway",
    `would count as down: it is probed through ${describeObject(ref)} on port ${probePort}, and there is no such ` +
      `${probe ? "port" : "Service"}. In ${list}, give the entry for "${clusterName}" ` +
      `gateway: { enabled: true, probe: { port: ${probePort} } }.`,
  );
}
