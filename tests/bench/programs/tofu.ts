/** The same cluster objects for OpenTofu, whose provider changes a Secret in place and so needs no patches. */
const ref = (path) => `\${${path}}`;
const P256 = { algorithm: "ECDSA", ecdsa_curve: "P256" };
const CA_USES = ["cert_signing", "crl_signing"];
const EXEMPT = { "config.linkerd.io/admission-webhooks": "disabled" };
const ROOTS = { anchor: "root.linkerd.cluster.local", webhooks: "webhooks.linkerd" };
const LEAVES = {
  "linkerd-identity-issuer": { host: "identity.linkerd.cluster.local", ca: "anchor" },
  ...Object.fromEntries(
    ["proxy-injector", "sp-validator", "policy-validator"].map((service) => [
      `linkerd-${service}-k8s-tls`,
      { host: `linkerd-${service}.linkerd.svc`, ca: "webhooks" },
    ]),
  ),
};

const each = (table, make) => Object.fromEntries(Object.entries(table).map(([name, item]) => [name, make(name, item)]));
const key = (name) => ref(`tls_private_key.${name}.private_key_pem_pkcs8`);
const rootCert = (name) => ref(`tls_self_signed_cert.${name}.cert_pem`);
const metadata = (name) => ({ name, namespace: ref("kubernetes_namespace_v1.linkerd.metadata[0].name") });

/** The provider's names for a webhook's fields. */
function blocks(value) {
  if (Array.isArray(value)) return value.map(blocks);
  if (typeof value !== "object") return value;
  const rename = (field) => (field === "rules" ? "rule" : field.replace(/[A-Z]/g, (c) => `_${c.toLowerCase()}`));
  return Object.fromEntries(Object.entries(value).map(([field, item]) => [rename(field), blocks(item)]));
}

export function tofuConfig(kubeconfig, configurations) {
  const webhooks = (kind) =>
    Object.fromEntries(
      configurations
        .filter((configuration) => configuration.kind.startsWith(kind))
        .map(({ metadata: { name, labels }, webhooks: [entry] }) => [
          name,
          {
            metadata: { name, labels },
            webhook: blocks({ ...entry, clientConfig: { ...entry.clientConfig, caBundle: rootCert("webhooks") } }),
            depends_on: ["kubernetes_labels.system", ...Object.keys(LEAVES).map((n) => `kubernetes_secret_v1.${n}`)],
          },
        ]),
    );
  const resource = {
    random_id: each(ROOTS, () => ({ byte_length: 8 })),
    tls_private_key: each({ ...ROOTS, ...LEAVES }, () => P256),
    tls_self_signed_cert: each(ROOTS, (name, common_name) => ({
      private_key_pem: key(name),
      subject: { common_name, organizational_unit: ref(`random_id.${name}.hex`) },
      is_ca_certificate: true,
      allowed_uses: CA_USES,
      validity_period_hours: 87600,
    })),
    tls_cert_request: each(LEAVES, (name, { host }) => ({
      private_key_pem: key(name),
      subject: { common_name: host },
      dns_names: [host],
    })),
    tls_locally_signed_cert: each(LEAVES, (name, { ca }) => ({
      cert_request_pem: ref(`tls_cert_request.${name}.cert_request_pem`),
      ca_cert_pem: rootCert(ca),
      ca_private_key_pem: key(ca),
      is_ca_certificate: ca === "anchor",
      allowed_uses: ca === "anchor" ? CA_USES : ["digital_signature", "server_auth"],
      validity_period_hours: 8760,
      early_renewal_hours: 2160,
    })),
    kubernetes_namespace_v1: { linkerd: { metadata: { name: "linkerd", labels: EXEMPT } } },
    kubernetes_labels: {
      system: { api_version: "v1", kind: "Namespace", metadata: { name: "kube-system" }, labels: EXEMPT },
    },
    kubernetes_config_map_v1: {
      roots: { metadata: metadata("linkerd-identity-trust-roots"), data: { "ca-bundle.crt": rootCert("anchor") } },
    },
    kubernetes_secret_v1: each(LEAVES, (name) => ({
      metadata: metadata(name),
      type: "kubernetes.io/tls",
      data: { "tls.crt": ref(`tls_locally_signed_cert.${name}.cert_pem`), "tls.key": key(name) },
    })),
    kubernetes_mutating_webhook_configuration_v1: webhooks("Mutating"),
    kubernetes_validating_webhook_configuration_v1: webhooks("Validating"),
  };
  const required_providers = Object.fromEntries(
    ["kubernetes", "tls", "random"].map((name) => [name, { source: `registry.terraform.io/hashicorp/${name}` }]),
  );
  return { terraform: { required_providers }, provider: { kubernetes: { config_path: kubeconfig } }, resource };
}
