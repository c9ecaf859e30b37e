/** Names that Linkerd fixes. */

export const DEFAULT_NAMESPACE = "linkerd";
export const DEFAULT_TRUST_DOMAIN = "cluster.local";
export const KUBE_SYSTEM = "kube-system";

/** A namespace with this label set to `disabled` is skipped by all of Linkerd's core webhooks. */
export const EXEMPTION_LABEL = "config.linkerd.io/admission-webhooks";
export const EXEMPTION_VALUE = "disabled";
export const NAMESPACE_NAME_LABEL = "kubernetes.io/metadata.name";
export const CONTROL_PLANE_NS_LABEL = "linkerd.io/control-plane-ns";
export const COMPONENT_LABEL = "linkerd.io/control-plane-component";
export const CNI_RESOURCE_LABEL = "linkerd.io/cni-resource";

export const EXTENSION_LABEL = "linkerd.io/extension";
export const POD_SECURITY_LABEL = "pod-security.kubernetes.io/enforce";

export const ISSUER_SECRET = "linkerd-identity-issuer";
export const TRUST_ROOTS_CONFIG_MAP = "linkerd-identity-trust-roots";
export const TRUST_ROOTS_KEY = "ca-bundle.crt";
export const LINKERD_CONFIG_MAP = "linkerd-config";

/** On a pod or its namespace: whether it asks for a proxy. */
export const INJECT_ANNOTATION = "linkerd.io/inject";
/** Where a pod shows the bundle that it holds: the SHA-256 of its text, and the text in the proxy's environment. */
export const TRUST_ROOT_ANNOTATION = "linkerd.io/trust-root-sha256";
export const PROXY_VERSION_ANNOTATION = "linkerd.io/proxy-version";
/** With this, a workload or its namespace asks for a proxy version of its own. */
export const PINNED_VERSION_ANNOTATION = "config.linkerd.io/proxy-version";
export const PROXY_CONTAINER = "linkerd-proxy";
/** Without the CNI plugin, it redirects the pod's traffic. */
export const INIT_CONTAINER = "linkerd-init";
export const PROXY_TRUST_ANCHORS_ENV = "LINKERD2_PROXY_IDENTITY_TRUST_ANCHORS";

export const CONTROL_PLANE_DEPLOYMENTS = ["linkerd-destination", "linkerd-identity", "linkerd-proxy-injector"] as const;

/** The type of a Secret, and the keys that hold its certificate and private key. */
export interface SecretLayout {
  readonly type: string;
  readonly certificate: string;
  readonly key: string;
}

/** The issuer scheme `kubernetes.io/tls`, and the webhooks' Secrets from 2.9. */
export const TLS_LAYOUT: SecretLayout = { type: "kubernetes.io/tls", certificate: "tls.crt", key: "tls.key" };
/** The issuer scheme `linkerd.io/tls`, and the webhooks' Secrets in 2.8. */
export const LEGACY_LAYOUT: SecretLayout = { type: "Opaque", certificate: "crt.pem", key: "key.pem" };
/** Under the `kubernetes.io/tls` scheme, `linkerd check` reads the trust anchors from this key of the issuer's Secret. */
export const CA_KEY = "ca.crt";

/** `linkerd check` warns about a certificate with less than this left. */
export const EXPIRY_WARNING_DAYS = 60;
/** How long a proxy's certificate lasts, unless `identity.issuer.issuanceLifetime` says otherwise. */
export const PROXY_CERTIFICATE_HOURS = 24;

export function issuerName(namespace: string, trustDomain: string): string {
  return `identity.${namespace}.${trustDomain}`;
}

/** The identities of the control plane's own proxies, without which no other gets one. */
export function proxyNames(namespace: string, trustDomain: string): string[] {
  const suffix = `${namespace}.serviceaccount.${issuerName(namespace, trustDomain)}`;
  return CONTROL_PLANE_DEPLOYMENTS.map((account) => `${account}.${suffix}`);
}

export function rootName(namespace: string, trustDomain: string): string {
  return `root.${namespace}.${trustDomain}`;
}

/** The args that go into certificates' names. */
export const NAMING_ARGS = ["namespace", "trustDomain", "commonName"] as const;
/** The args by which a certificate from elsewhere is judged. */
export const JUDGED_BY = ["namespace", "trustDomain", "linkerdVersion"] as const;
