// The resources of `prod` without the control plane, as one would write them with no library: no components, no
// validation and no look at the cluster. It runs both as TypeScript and with its types stripped.
import { readFileSync } from "fs";
import * as k8s from "@pulumi/kubernetes";
import * as pulumi from "@pulumi/pulumi";
import * as random from "@pulumi/random";
import * as tls from "@pulumi/tls";

const provider = new k8s.Provider("cluster", { context: "sandbox" });
const owner = new random.RandomId("owner", { byteLength: 8 });
const P256 = { algorithm: "ECDSA", ecdsaCurve: "P256" };
const CA_USES = ["cert_signing", "crl_signing"];
const FORCE = { "pulumi.com/patchForce": "true" };
const EXEMPT = { "config.linkerd.io/admission-webhooks": "disabled" };
const annotations = { ...FORCE, "linkerd.meshwright.io/owner": owner.hex };
const labels = { "linkerd.io/control-plane-ns": "linkerd" };
const base64 = (text: pulumi.Output<string>) => text.apply((value) => Buffer.from(value).toString("base64"));

const namespace = new k8s.core.v1.Namespace(
  "linkerd",
  { metadata: { name: "linkerd", labels: { ...labels, ...EXEMPT }, annotations } },
  { provider },
);
const exemption = new k8s.core.v1.NamespacePatch(
  "kube-system",
  { metadata: { name: "kube-system", labels: EXEMPT } },
  { provider },
);
const holding = { provider, dependsOn: namespace, ignoreChanges: ["data"] };

function root(commonName: string) {
  const key = new tls.PrivateKey(commonName, P256).privateKeyPemPkcs8;
  const { certPem } = new tls.SelfSignedCert(commonName, {
    privateKeyPem: key,
    subject: { commonName, organizationalUnit: new random.RandomId(commonName, { byteLength: 8 }).hex },
    isCaCertificate: true,
    allowedUses: CA_USES,
    validityPeriodHours: 87600,
  });
  const pin = new random.RandomId(`${commonName}-pin`, { byteLength: 1, keepers: { certPem } });
  return { key, cert: pin.keepers.apply((keepers) => keepers!.certPem) };
}

function secret(name: string, host: string, ca: ReturnType<typeof root>, isCaCertificate = false) {
  const key = new tls.PrivateKey(name, P256).privateKeyPemPkcs8;
  const request = new tls.CertRequest(name, { privateKeyPem: key, subject: { commonName: host }, dnsNames: [host] });
  const { certPem } = new tls.LocallySignedCert(name, {
    certRequestPem: request.certRequestPem,
    caCertPem: ca.cert,
    caPrivateKeyPem: ca.key,
    isCaCertificate,
    allowedUses: isCaCertificate ? CA_USES : ["digital_signature", "server_auth"],
    validityPeriodHours: 8760,
    earlyRenewalHours: 2160,
  });
  const id = { name, namespace: "linkerd" };
  const holder = new k8s.core.v1.Secret(
    name,
    { metadata: { ...id, labels, annotations }, type: "kubernetes.io/tls", data: { "tls.crt": "", "tls.key": "" } },
    holding,
  );
  const data = {
    "tls.crt": base64(certPem),
    "tls.key": base64(key),
    ...(isCaCertificate && { "ca.crt": base64(ca.cert) }),
  };
  const metadata = { ...id, annotations: FORCE };
  return new k8s.core.v1.SecretPatch(name, { metadata, data }, { provider, dependsOn: holder, retainOnDelete: true });
}

const anchor = root("root.linkerd.cluster.local");
const webhookCa = root("webhooks.linkerd");
const id = { name: "linkerd-identity-trust-roots", namespace: "linkerd" };
const holder = new k8s.core.v1.ConfigMap("roots", { metadata: { ...id, labels, annotations } }, holding);
const dependsOn = [
  exemption,
  new k8s.core.v1.ConfigMapPatch(
    "roots",
    { metadata: { ...id, annotations: FORCE }, data: { "ca-bundle.crt": anchor.cert } },
    { provider, dependsOn: holder, retainOnDelete: true },
  ),
  secret("linkerd-identity-issuer", "identity.linkerd.cluster.local", anchor, true),
  ...["proxy-injector", "sp-validator", "policy-validator"].map((service) =>
    secret(`linkerd-${service}-k8s-tls`, `linkerd-${service}.linkerd.svc`, webhookCa),
  ),
];

const { MutatingWebhookConfiguration, ValidatingWebhookConfiguration } = k8s.admissionregistration.v1;
for (const configuration of JSON.parse(readFileSync("webhooks.json", "utf8"))) {
  configuration.webhooks[0].clientConfig.caBundle = base64(webhookCa.cert);
  const Kind = configuration.kind.startsWith("Mutating")
    ? MutatingWebhookConfiguration
    : ValidatingWebhookConfiguration;
  new Kind(configuration.metadata.name, configuration, { provider, dependsOn });
}

export const trustAnchorsPem = anchor.cert;
export const webhookCaBundlePem = webhookCa.cert;
