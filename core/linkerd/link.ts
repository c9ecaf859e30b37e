/** The three objects that link a cluster to a remote one, as `linkerd multicluster link-gen` makes them. */
import { stringify } from "yaml";
import { coreRef, type Manifest, type ObjectRef, toBase64 } from "../kubernetes/manifest";
import type { LabelSelector } from "../kubernetes/selectors";

/** How traffic reaches the remote cluster's services. */
export enum LinkMode {
  /** Through the remote gateway. Services labelled for the other two modes are mirrored too. */
  Gateway = "gateway",
  /** Straight to the remote pods, with no gateway. Members of federated services are mirrored too. */
  Flat = "flat",
  /** Straight to the remote pods, and only as members of federated services. */
  Federated = "federated",
}

export const LINK = { apiVersion: "multicluster.linkerd.io/v1alpha3", kind: "Link" } as const;
export const GATEWAY = "linkerd-gateway";
export const REMOTE_ACCOUNT = "linkerd-service-mirror-remote-access-default";
const CREDENTIALS_TYPE = "mirror.linkerd.io/remote-kubeconfig";

export const DEFAULT_SELECTORS = {
  selector: { matchLabels: { "mirror.linkerd.io/exported": "true" } },
  remoteDiscoverySelector: { matchLabels: { "mirror.linkerd.io/exported": "remote-discovery" } },
  federatedServiceSelector: { matchLabels: { "mirror.linkerd.io/federated": "member" } },
};

export interface GatewaySettings {
  readonly name: string;
  readonly namespace: string;
  readonly addresses?: readonly string[];
  readonly port?: number;
}

export interface LinkSettings {
  readonly clusterName: string;
  readonly namespace: string;
  readonly multiclusterNamespace: string;
  readonly remote: {
    readonly context?: string;
    readonly namespace: string;
    readonly multiclusterNamespace: string;
    readonly apiServerAddress?: string;
    readonly serviceAccountName: string;
  };
  /** Undefined in the modes that have none. */
  readonly gateway?: GatewaySettings;
  readonly selectors: Partial<Record<keyof typeof DEFAULT_SELECTORS, LabelSelector>>;
  readonly excludedLabels: readonly string[];
  readonly excludedAnnotations: readonly string[];
  readonly adopt: boolean;
}

/** What a gateway's Service says of it. */
export interface Gateway {
  /** As `namespace/name`. */
  readonly service: string;
  readonly addresses: readonly string[];
  readonly port: number;
  readonly identity: string;
  readonly probe: { readonly path: string; readonly port: string; readonly period: string };
}

/** What a link takes from the remote cluster, and from the kubeconfig that leads there. */
export interface Remote {
  readonly context: { readonly name: string; readonly cluster: string; readonly namespace?: string };
  /** The kubeconfig's entry for the cluster. */
  readonly cluster: { readonly server: string };
  readonly token: string;
  readonly clusterDomain: string;
  readonly trustDomain: string;
  readonly version?: string;
  readonly gateway?: Gateway;
}

export interface LinkObjects {
  /** For the service-mirror controller. */
  readonly credentials: Manifest;
  /** For linkerd-destination. */
  readonly destinationCredentials: Manifest;
  readonly link: Manifest;
}

export function isLinkObject(object: ObjectRef & { type?: unknown }): boolean {
  return object.apiVersion === LINK.apiVersion || object.type === CREDENTIALS_TYPE;
}

/** `version` is the release to name as the Link's maker. `unknown` stands for whatever a missing `remote` would give. */
export function linkObjects(
  settings: LinkSettings,
  remote: Remote | undefined,
  version: string | undefined,
  unknown: string,
): LinkObjects {
  const { clusterName, namespace, multiclusterNamespace, gateway, excludedLabels, excludedAnnotations } = settings;
  const { clusterDomain = unknown, trustDomain = unknown, gateway: found } = remote ?? {};
  const name = `cluster-credentials-${clusterName}`;
  const credentials = {
    ...coreRef("Secret", name, multiclusterNamespace),
    type: CREDENTIALS_TYPE,
    data: { kubeconfig: remote ? toBase64(kubeconfigFor(settings, remote)) : unknown },
  };
  const labels = { "multicluster.linkerd.io/cluster-name": clusterName };
  const domains = {
    "multicluster.linkerd.io/trust-domain": trustDomain,
    "multicluster.linkerd.io/cluster-domain": clusterDomain,
  };
  const spec = {
    targetClusterName: clusterName,
    targetClusterDomain: clusterDomain,
    targetClusterLinkerdNamespace: settings.remote.namespace,
    clusterCredentialsSecret: name,
    ...settings.selectors,
    ...(excludedLabels.length > 0 && { excludedLabels }),
    ...(excludedAnnotations.length > 0 && { excludedAnnotations }),
    // The CRD's defaults. Where a provider has created the Link client-side, applying an empty map makes it null.
    probeSpec: { failureThreshold: "3", timeout: "30s" },
    ...(gateway && {
      gatewayAddress: (gateway.addresses ?? found?.addresses)?.join() ?? unknown,
      gatewayPort: String(gateway.port ?? found?.port ?? unknown),
      gatewayIdentity: found?.identity ?? unknown,
      probeSpec: found?.probe ?? unknown,
    }),
  };
  // `linkerd multicluster check` warns about a Link that does not name the CLI's release in this form.
  const annotations = { "linkerd.io/created-by": remote ? `linkerd/cli ${version ?? "unknown"}` : unknown };
  return {
    credentials,
    destinationCredentials: { ...credentials, metadata: { name, namespace, labels, annotations: domains } },
    link: { ...LINK, metadata: { name: clusterName, namespace: multiclusterNamespace, annotations }, spec },
  };
}

export function serverOf(settings: LinkSettings, remote: Remote): string {
  return settings.remote.apiServerAddress ?? remote.cluster.server;
}

/** Laid out as client-go writes it. */
function kubeconfigFor(settings: LinkSettings, remote: Remote): string {
  const { name, ...context } = remote.context;
  const user = settings.remote.serviceAccountName;
  const config = {
    apiVersion: "v1",
    kind: "Config",
    clusters: [{ name: context.cluster, cluster: { ...remote.cluster, server: serverOf(settings, remote) } }],
    contexts: [{ name, context: { ...context, user } }],
    "current-context": name,
    users: [{ name: user, user: { token: remote.token } }],
  };
  return stringify(config, { version: "1.1", sortMapEntries: true, indentSeq: false, lineWidth: 0 });
}
