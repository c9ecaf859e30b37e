/** What `MeshedNamespace` and `AccessPolicy` are told, as plain values. */

/** Who may call a port that no `AccessPolicy` or other Server covers. */
export enum InboundPolicy {
  /** Anyone. */
  AllUnauthenticated = "all-unauthenticated",
  /** Any meshed client. */
  AllAuthenticated = "all-authenticated",
  /** Anyone in the cluster's networks. */
  ClusterUnauthenticated = "cluster-unauthenticated",
  /** Any meshed client in the cluster's networks. */
  ClusterAuthenticated = "cluster-authenticated",
  /** Nobody but the kubelet's probes. */
  Deny = "deny",
  /** Anyone, and the proxy logs what `Deny` would refuse. From Linkerd 2.16. */
  Audit = "audit",
}

/** What a port speaks. */
export enum ProxyProtocol {
  /** The proxy finds out from a connection's first bytes. */
  Detect = "unknown",
  /** HTTP/1. */
  Http1 = "HTTP/1",
  /** HTTP/2, gRPC included. */
  Http2 = "HTTP/2",
  /** Anything over TCP, also a protocol in which the server speaks first. */
  Opaque = "opaque",
  /** The application's own TLS. */
  Tls = "TLS",
}

export interface Caller {
  readonly serviceAccount?: string;
  readonly namespace?: string;
  readonly networks?: readonly string[];
  readonly anyone?: boolean;
  readonly paths?: readonly string[];
}

export interface AccessSettings {
  readonly namespace: string;
  readonly podSelector: Readonly<Record<string, string>>;
  readonly port: string | number;
  readonly allow: readonly Caller[];
  readonly protocol?: ProxyProtocol;
  readonly probePaths?: readonly string[];
  readonly audit?: boolean;
}

export interface MeshedNamespaceSettings {
  readonly namespace: string;
  readonly create: boolean;
  readonly defaultPolicy?: InboundPolicy;
  readonly metricsReaders: readonly Caller[];
  readonly timeoutSeconds: number;
}

export const POLICY_GROUP = "policy.linkerd.io";
export const DEFAULT_POLICY_ANNOTATION = "config.linkerd.io/default-inbound-policy";

/** A Server takes a number as a number. */
export function portOf(port: unknown): string | number {
  return /^\d+$/.test(String(port)) ? Number(port) : String(port);
}
