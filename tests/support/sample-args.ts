/** Args that between them set every field of every component, each to something other than its default. */
import { WEBHOOKS } from "../../core/linkerd/catalogue";
import * as pki from "./pki";

const selector = {
  matchLabels: { team: "shop" },
  matchExpressions: [{ key: "tier", operator: "In", values: ["web"] }],
};
const rules = [{ operations: ["CREATE"], apiGroups: [""], apiVersions: ["v1"], resources: ["pods"], scope: "*" }];
const webhook = {
  failurePolicy: "Ignore",
  timeoutSeconds: 5,
  namespaceSelector: selector,
  objectSelector: selector,
  rules,
};
const webhooks = Object.fromEntries(WEBHOOKS.map(({ id }) => [id, webhook]));
const lifetime = { validityHours: 2000, earlyRenewalHours: 500 };
const common = { namespace: "mesh", linkerdVersion: "2.19", adopt: true };
const rotation = {
  automatic: true,
  peers: { west: { kubeconfig: "west.yaml", context: "west", namespace: "mesh" } },
  confirm: ["remove-0123abcd"],
};
const observing = { rotation: { observe: { kubeconfig: "east.yaml", context: "east" } } };
const kept = { deletionProtection: false };
const issuing = { ...common, ...kept, certManager: { enabled: false }, propagationSeconds: 7, rotation };
const exemption = { force: true, retainOnDelete: true };
const mirrored = { images: { registry: "registry.example.test/mirror", pullSecrets: ["mirror"] } };
const chart = {
  charts: "https://charts.example.test",
  chartName: "vendor-control-plane",
  crdsChartName: "vendor-crds",
  chartVersion: "1.2.3",
  crdsChartVersion: "1.2.4",
  values: { clusterNetworks: "10.0.0.0/8", proxy: { cores: 2 }, tolerations: [{ key: "a" }], commonLabels: { a: "b" } },
  gatewayApi: false,
  retainCrds: false,
  allowJump: { from: "2.17", to: "2.19" },
};

const pod = { metadata: { labels: { app: "web" } }, spec: { containers: [{ name: "web", image: "shop" }] } };
const configMap = (name) => ({ apiVersion: "v1", kind: "ConfigMap", metadata: { name }, data: { mode: "fast" } });
const images = [{ name: "shop", newName: "example.test/shop", newTag: "2", digest: "sha256:ab", policy: "flux:shop" }];

export async function sampleArgs() {
  const root = await pki.root();
  const roots = {
    authorities: { made: { validityHours: 50_000 }, own: pki.pems(root), old: { retire: false } },
    signer: "own",
    abandon: ["ab".repeat(32)],
  };
  const pairs = WEBHOOKS.map(async ({ id, service }) => [id, pki.pems(await pki.serving(root, `${service}.mesh.svc`))]);
  const identity = { ...issuing, trustDomain: "example.test", trustAnchors: roots, issuer: lifetime };
  const serving = { ...issuing, webhookAuthorities: roots, webhookCertificates: lifetime };
  const supplied = {
    identity: { namespace: "mesh", trustAnchors: roots, issuer: pki.pems(await pki.issuer(root)) },
    serving: {
      namespace: "mesh",
      webhookAuthorities: roots,
      webhookCertificates: Object.fromEntries(await Promise.all(pairs)),
    },
  };
  const ref = { name: "pca", kind: "AWSPCAClusterIssuer", group: "awspca.cert-manager.io" };
  const certManager = { issuerRef: ref, webhookIssuerRef: ref, timeoutSeconds: 60 };
  const own = { highAvailability: true, webhooks: { enabled: true, ...webhooks } };
  const mesh = {
    ...mirrored,
    createNamespace: false,
    alerts: { enabled: true, labels: { release: "monitoring" } },
    exemptNamespaces: ["flux"],
    exemption,
    controlPlane: { enabled: true, ...chart },
  };
  const extension = (name) => ({
    namespace: `mesh-${name}`,
    createNamespace: false,
    charts: chart.charts,
    chartName: `vendor-${name}`,
    chartVersion: "1.2.5",
    values: { podLabels: { team: "shop" }, tolerations: [{ key: "a" }] },
  });
  const extensions = Object.fromEntries(
    ["viz", "cni", "multicluster"].map((id) => [id, { enabled: true, ...extension(id) }]),
  );
  const lone = {
    ...kept,
    ...mirrored,
    linkerdNamespace: "mesh",
    linkerdVersion: "2.19",
    adopt: true,
    controlPlaneValues: { proxy: { uid: 7 } },
  };
  const meshed = { ...lone, trustDomain: "example.test", highAvailability: true };
  const vizPairs = {
    tap: pki.pems(await pki.serving(root, "tap.linkerd-viz.svc")),
    tapInjector: pki.pems(await pki.serving(root, "tap-injector.linkerd-viz.svc")),
  };
  const adopted = { trustAnchors: { authorities: { own: { certPem: root.certPem } } }, issuer: { fromCluster: true } };
  const bundles = { trustAnchorsPem: root.certPem, webhookCaBundlePem: root.certPem };
  return {
    Mesh: [
      { ...identity, ...serving, ...own, ...mesh },
      { extensions },
      observing,
      { ...supplied.identity, ...supplied.serving, extensions: { viz: vizPairs } },
      { trustAnchors: roots, webhookAuthorities: roots, certManager },
      adopted,
    ],
    CertificateAuthorities: [{ ...roots, ...kept, commonName: "shared" }],
    IdentityIssuer: [identity, supplied.identity, { trustAnchors: roots, certManager }, adopted, observing],
    IssuerRequest: [{ namespace: "mesh", trustDomain: "example.test", ...lifetime, ...kept }],
    WebhookCertificates: [serving, supplied.serving, { webhookAuthorities: roots, certManager }, observing],
    AdmissionWebhooks: [{ ...common, ...webhooks, highAvailability: true, caBundlePem: root.certPem }],
    NamespaceExemption: [{ namespace: "flux", ...exemption }],
    ControlPlane: [{ ...common, ...kept, ...own, ...chart, ...mirrored, ...bundles, trustDomain: "example.test" }],
    ClusterLink: [
      {
        clusterName: "west",
        remote: {
          ...rotation.peers.west,
          multiclusterNamespace: "exports",
          apiServerAddress: "https://west.example.test",
          serviceAccountName: "east",
        },
        mode: "gateway",
        namespace: "mesh",
        multiclusterNamespace: "links",
        gateway: { name: "door", namespace: "edge", addresses: ["door.example.test"], port: 443 },
        selector,
        remoteDiscoverySelector: selector,
        federatedServiceSelector: selector,
        excludedLabels: ["cost"],
        excludedAnnotations: ["example.test/*"],
        trustAnchorsPem: root.certPem,
        adopt: true,
      },
    ],
    Cni: [{ ...lone, ...extension("cni") }],
    Multicluster: [{ ...meshed, ...extension("multicluster") }],
    Viz: [
      { ...serving, ...meshed, ...extension("viz") },
      { webhookAuthorities: roots, ...vizPairs },
      { webhookAuthorities: roots, certManager },
      observing,
    ],
    Overlay: [
      {
        base: [],
        manifests: [
          {
            apiVersion: "apps/v1",
            kind: "Deployment",
            metadata: { name: "web", labels: { a: "b" } },
            spec: { template: pod },
          },
          configMap("unused"),
        ],
        resources: [configMap("extra")],
        namePrefix: "dev-",
        nameSuffix: "-a",
        namespace: "shop",
        labels: [{ pairs: { team: "shop" }, includeTemplates: true, includeSelectors: true }],
        images,
        remove: [{ apiVersion: "v1", kind: "ConfigMap", name: "unused", namespace: "default" }],
        references: [{ from: "Store.example.test", path: "spec.secret", to: "Secret", follow: true }],
        patches: [
          {
            patch: [{ op: "add", path: "/spec/replicas", value: 3 }],
            target: {
              ...{ group: "apps", version: "v1", kind: "Deployment", name: "web", namespace: "default" },
              ...{ labelSelector: "a=b", annotationSelector: "!c" },
            },
          },
          {
            patch: { ...configMap("extra"), data: { mode: "slow" } },
            options: { allowNameChange: true, allowKindChange: true },
          },
          { path: `${__dirname}/sample-patch.yaml` },
        ],
        clusterScopedKinds: ["Tenant.example.test"],
        skipIfNotServed: ["Store.example.test"],
      },
    ],
  };
}
