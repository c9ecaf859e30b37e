/** For each guard: a world that it passes, the changes that it refuses, and those that leave it undecided. */
import * as YAML from "yaml";
import { Survey } from "../../cluster/survey";
import { withDefaults } from "../../core/args/defaults";
import { linkSettingsOf } from "../../core/args/link";
import { toBase64 } from "../../core/kubernetes/manifest";
import { RETAINED } from "../../core/kubernetes/ownership";
import { ownWebhooks } from "../../core/linkerd/chart-objects";
import { linkerdVersion } from "../../core/linkerd/version";
import { readSupplied } from "../../core/pki/supplied";
import { readCertificates } from "../../core/pki/x509";
import { historyOf, partsOf } from "../../core/state";
import { Unseen } from "../../guards/guard";
import { core, MemoryCluster, merged, meshedPod } from "./memory/cluster";
import * as pki from "./pki";

const MESH = "urn:pulumi:s::p::linkerd:index:Mesh::mesh";

export function evidenceOf({ live = [], saved = [], own = {}, others = {}, provider = {}, unserved = [], ...world }) {
  const cluster = Object.assign(new MemoryCluster(live), {
    unserved,
    fails: () => ["cluster", "all"].includes(world.unseen),
  });
  const seen = async (source, value) =>
    [source, "all"].includes(world.unseen) ? Promise.reject(new Unseen(source, "cannot be read")) : value;
  return {
    now: new Date(),
    isPreview: world.isPreview ?? false,
    component: { name: "mesh", ...world.component },
    isUnknown: (arg) => arg === world.unknown,
    declared: (kind) => own[kind] ?? [],
    declaredByOthers: (kind) => (others[kind] ?? []).map((one) => ({ hasSameProvider: true, ...one })),
    state: () => seen("state", historyOf(saved, [MESH])),
    cluster: async () => cluster,
    running: async () =>
      world.component?.isExport ? Promise.reject(new Unseen("cluster", "is not read", "export")) : cluster,
    provider: () => seen("provider", provider),
    ownerId: async () => "ours",
  };
}

/** A resource in the state. `below` are the types between the mesh and it. */
function saved(name, outputs, { below = "", type = `kubernetes:v1:${outputs.kind}` } = {}) {
  const urn = `urn:pulumi:s::p::linkerd:index:Mesh$${below}${type}::${name}`;
  return { ...partsOf(urn), urn, type, outputs, secrets: [] };
}
const mesh = (outputs) => ({ ...partsOf(MESH), urn: MESH, type: "linkerd:index:Mesh", outputs, secrets: [] });
const meta = (object, metadata) => merged(object, { metadata });
const object = (apiVersion, kind, name, namespace = undefined, more = {}) =>
  core(kind, name, namespace, { apiVersion, ...more });
const config = (values) => core("ConfigMap", "linkerd-config", "linkerd", { data: { values: YAML.stringify(values) } });

const [NO_CLUSTER, NO_STATE] = [{ unseen: "cluster" }, { unseen: "state" }];
const WAITING = { isPreview: true, component: { hasDependencies: true } };
const OURS = { annotations: { "linkerd.meshwright.io/owner": "ours" } };
const BY_PULUMI = { managedFields: [{ manager: "pulumi-kubernetes-1" }] };
const SECRET = meta(core("Secret", "linkerd-identity-issuer", "linkerd"), { uid: "1" });
const NAMESPACE = meta(core("Namespace", "linkerd"), { uid: "2" });
const SERVER = object("apps/v1", "Deployment", "linkerd-proxy-injector", "linkerd");
const CERTIFICATE = object("cert-manager.io/v1", "Certificate", SECRET.metadata.name, "linkerd", {
  spec: { secretName: SECRET.metadata.name },
});
const CHART = { below: "linkerd:index:ControlPlane$kubernetes:helm.sh/v4:Chart$" };
const injector = (entry) =>
  object(
    "admissionregistration.k8s.io/v1",
    "MutatingWebhookConfiguration",
    "linkerd-proxy-injector-webhook-config",
    undefined,
    { webhooks: [entry] },
  );
const crd = (name, ...versions) =>
  object("apiextensions.k8s.io/v1", "CustomResourceDefinition", name, undefined, {
    spec: { versions: versions.map((one) => ({ name: one, storage: true })) },
    status: { storedVersions: versions },
  });
const release = (text) => ({ wanted: linkerdVersion(text), shipped: linkerdVersion(text), isExact: true });
const settings = (args) => ({ settings: withDefaults(args) });
const charts = {
  ...settings({}),
  release: release("edge-26.6.3"),
  renderCrds: async () => [],
  renderControlPlane: async () => [],
};
const adopting = (args) => ({
  ...settings(args),
  renderControlPlane: async () => [
    config({ controllerReplicas: 1, proxy: { defaultInboundPolicy: "all-unauthenticated" } }),
  ],
});
const server = (matchLabels, port) =>
  object("policy.linkerd.io/v1beta1", "Server", `on-${port}`, "shop", { spec: { podSelector: { matchLabels }, port } });
const running = (version, ...more) => ({ live: [config({ linkerdVersion: version }), ...more] });

export async function guardCases() {
  const [first, second, shallow, old] = await Promise.all([
    pki.root(),
    pki.root(),
    pki.root({ pathLength: 0 }),
    pki.root({ days: -1 }),
  ]);
  const issuer = await pki.issuer(first);
  const read = ({ certPem }) => readCertificates(certPem)[0];
  const root = (name, pair, supplied = {}) => ({
    name,
    certificate: pair && read(pair),
    supplied: { problems: [], ...supplied },
  });
  const set = (...roots) => ({ set: Promise.resolve({ roots, signer: roots[0], abandon: [] }) });
  const supplied = (pair) => ({ supplied: Promise.resolve(readSupplied(pair, new Date())) });
  const trusting = [
    core("ConfigMap", "linkerd-identity-trust-roots", "linkerd", { data: { "ca-bundle.crt": first.certPem } }),
    merged(SECRET, { data: { "tls.crt": toBase64(issuer.certPem) } }),
  ];
  const survey = (fails) => async () =>
    new Survey(Object.assign(new MemoryCluster(trusting), { fails: () => fails }), withDefaults({}));
  const record = (name, keepers) => saved(name, { keepers }, { type: "random:index/randomId:RandomId" });
  const [name, { entry }] = Object.entries(ownWebhooks(withDefaults({})))[0];
  const rendering = (own) => ({
    renderControlPlane: async () => [
      { metadata: { name }, webhooks: [own] },
      ...["config", "destination", "identity", "proxy-injector"].map((part) => core("Service", `linkerd-${part}`)),
    ],
  });
  const link = linkSettingsOf({ clusterName: "west", mode: "flat", remote: { context: "west" } });
  const installed = (uid, pair) => ({ uid, version: "edge-26.6.3", trust: { anchors: [read(pair)], issuer: [] } });
  const remote = (server) => ({ token: "t", cluster: { server } });
  const ends = (there, more = {}) => ({
    ends: {
      here: installed(1, first),
      there: there && { installed: installed(2, first), remote: remote("https://west"), problems: [], ...there },
      ...more,
    },
  });
  const down = { remote: undefined, installed: undefined, problems: [{ path: "remote", message: "cannot be read" }] };
  const constrained = { certificate: read(await pki.root({ usages: ["clientAuth"] })) };
  const pod = meshedPod(first.certPem);
  const plugin = [
    saved("mesh-cni:linkerd-cni", object("apps/v1", "DaemonSet", "linkerd-cni", "cni"), {
      below: "linkerd:index:Cni$",
    }),
  ];
  const route = object("traefik.io/v1", "IngressRoute", "web", "apps");

  return {
    "readable-state": { passes: {}, refuses: [[NO_STATE, /^state: cannot be read/]], undecided: [NO_STATE] },
    "left-out": {
      passes: { declared: { name: "key", fault: Promise.resolve(undefined) } },
      refuses: [[{ declared: { fault: Promise.resolve("is new and needed") } }, /^key: is new and needed/]],
      undecided: "never",
    },
    "provider-settings": {
      passes: { provider: { enableServerSideApply: "true" } },
      refuses: [
        [{ provider: { enableServerSideApply: "false" } }, /patches need server-side apply/],
        [{ provider: { renderYamlToDirectory: "out" } }, /private keys in clear/],
      ],
      undecided: [{ unseen: "provider" }],
    },
    "cluster-change": {
      passes: {
        own: { object: [{ object: SECRET }] },
        saved: [mesh({ clusterId: "memory" }), saved("mesh-issuer", SECRET)],
      },
      refuses: [
        [{ saved: [mesh({ clusterId: "other" }), saved("mesh-issuer", SECRET)] }, /leads to another cluster/],
        [{ saved: [saved("mesh-issuer", SECRET)], live: [meta(SECRET, { uid: "9" })] }, /leads to another cluster/],
      ],
      undecided: [NO_STATE, { ...NO_CLUSTER, saved: [saved("mesh-issuer", SECRET)] }],
    },
    "existing-object": {
      passes: { declared: { object: SECRET, adopt: false }, live: [meta(SECRET, OURS)] },
      refuses: [
        [{ live: [SECRET] }, /exists already, made by another tool.*meshwright adopt/],
        [{ declared: { object: injector({}) }, live: [meta(injector({}), BY_PULUMI)] }, /made by another Pulumi stack/],
        [
          { declared: { adopt: true }, live: [SECRET], saved: [saved("old-issuer", SECRET)] },
          /belongs to this stack already/,
        ],
      ],
      undecided: [NO_CLUSTER, NO_STATE],
    },
    replacement: {
      passes: {
        declared: { name: "mesh-issuer", type: "kubernetes:v1:Secret", object: SECRET },
        saved: [saved("mesh-issuer", SECRET)],
      },
      refuses: [
        [{ live: [SECRET] }, /replacing it would delete Secret/],
        [{ live: [SECRET], saved: [saved("old-issuer", SECRET)] }, /belongs to this stack already/],
        [{ declared: { object: undefined } }, /cannot be replaced/],
      ],
      undecided: [NO_STATE, NO_CLUSTER],
    },
    removal: {
      passes: {
        own: { object: [{ object: SECRET }], charts: [{}] },
        saved: [saved("mesh-plane:injector", SERVER, CHART)],
        live: [SERVER, pod],
      },
      refuses: [
        [{ own: { object: [{ object: SECRET }] } }, /^controlPlane.enabled: .*delete Deployment.*leave 1 meshed pod/],
      ],
      undecided: [NO_STATE, { ...NO_CLUSTER, own: { object: [{ object: SECRET }] } }],
    },
    "other-controller": {
      passes: { declared: { object: SECRET }, live: [SECRET, CERTIFICATE] },
      refuses: [
        [
          {
            live: [
              meta(SECRET, { annotations: { "cert-manager.io/certificate-name": SECRET.metadata.name } }),
              CERTIFICATE,
            ],
          },
          /is still written by Certificate/,
        ],
        [
          {
            live: [meta(SECRET, { ownerReferences: [{ ...CERTIFICATE, name: SECRET.metadata.name }] }), CERTIFICATE],
            saved: [saved("mesh-issuer", CERTIFICATE)],
          },
          /would be deleted along with Certificate/,
        ],
      ],
      undecided: [NO_CLUSTER],
    },
    "missing-kind": {
      passes: { declared: { kind: "Certificate", path: "certManager", provider: "cert-manager" } },
      refuses: [[{ unserved: ["Certificate"] }, /^certManager: the cluster has no cert-manager/]],
      undecided: [NO_CLUSTER, { ...WAITING, unserved: ["Certificate"] }],
    },
    "exempt-namespace": {
      passes: { declared: { namespace: "linkerd", path: "createNamespace" }, live: [NAMESPACE] },
      refuses: [
        [{ live: [], component: WAITING.component }, /does not exist/],
        [
          { live: [meta(NAMESPACE, { labels: { "config.linkerd.io/admission-webhooks": "on" } })] },
          /set to "on" by someone else/,
        ],
      ],
      undecided: [
        NO_CLUSTER,
        { ...WAITING, live: [] },
        { isPreview: true, live: [], declared: { isFromOutput: true } },
      ],
    },
    "namespace-given-up": {
      passes: { declared: { namespace: "linkerd", path: "createNamespace" }, live: [NAMESPACE] },
      refuses: [
        [{ live: [meta(NAMESPACE, OURS)] }, /^createNamespace: false would delete/],
        [{ live: [] }, /does not exist/],
      ],
      undecided: [NO_CLUSTER],
    },
    "one-linkerd": {
      passes: { declared: withDefaults({}), live: [injector({ clientConfig: { service: { namespace: "linkerd" } } })] },
      refuses: [[{ declared: { namespace: "mesh" } }, /this cluster's Linkerd runs in "linkerd"/]],
      undecided: [NO_CLUSTER, { unknown: "namespace" }],
    },
    "trust-domain": {
      passes: {
        declared: withDefaults({}),
        live: [
          meta(config({ a: { identityTrustDomain: "nested.test" }, identityTrustDomain: "cluster.local" }), BY_PULUMI),
          pod,
        ],
      },
      refuses: [
        [{ declared: { trustDomain: "nested.test" } }, /running proxies use "cluster.local".*\n.*delete pod\/shop/],
      ],
      undecided: [NO_CLUSTER, { unknown: "trustDomain" }],
    },
    "injector-server": {
      passes: { declared: withDefaults({ highAvailability: true }) },
      refuses: [
        [{ ...NO_CLUSTER, declared: { controlPlane: { values: { controllerReplicas: 0 } } } }, /0 would leave/],
      ],
      undecided: [{ unknown: "highAvailability" }],
    },
    "becoming-export": {
      passes: { declared: { isExport: true }, saved: [saved("mesh-issuer", meta(SECRET, { annotations: RETAINED }))] },
      refuses: [[{ saved: [saved("mesh-issuer", SECRET)] }, /would delete the 1 object.*retainOnDelete/]],
      undecided: [NO_STATE],
    },
    "namespace-contents": {
      passes: {
        declared: withDefaults({}),
        saved: [
          saved("mesh-viz-namespace", core("Namespace", "viz")),
          saved("mesh-viz:tap", core("Service", "tap", "viz")),
        ],
        live: [
          core("Service", "tap", "viz"),
          core("ServiceAccount", "default", "viz"),
          meta(core("Pod", "tap", "viz"), { ownerReferences: [{}] }),
        ],
      },
      refuses: [
        [
          { live: [core("PersistentVolumeClaim", "grafana", "viz")] },
          /did not make: PersistentVolumeClaim viz\/grafana/,
        ],
      ],
      undecided: [NO_STATE, NO_CLUSTER],
    },
    "chart-folder": {
      passes: {
        declared: { path: "charts", folder: "/charts", name: "linkerd-crds", archives: ["linkerd-crds-1.tgz"] },
      },
      refuses: [
        [{ declared: { archives: [] } }, /it has 0 such archives/],
        [{ declared: { archives: ["a", "b"] } }, /it has 2/],
      ],
      undecided: [{ unknown: "charts" }],
    },
    "chart-release": {
      passes: { declared: { ...charts, release: release("edge-26.8.3") } },
      refuses: [
        [{ declared: { release: release("edge-25.10.7") } }, /is "2.20", but the charts are of edge-25.10.7/],
        [{ declared: settings({ linkerdVersion: "edge-26.6.3" }) }, /Set it to "edge-26.8.3"/],
        [
          { declared: { ...settings({ linkerdVersion: "stable-2.14.9" }), release: release("stable-2.14.10") } },
          /are of stable-2.14.10/,
        ],
      ],
      undecided: [{ unknown: "charts" }],
    },
    "chart-webhooks": {
      passes: { declared: { ...charts, ...rendering(entry) } },
      refuses: [
        [{ declared: rendering({ ...entry, rules: [] }) }, /rules differ/],
        [{ declared: { renderControlPlane: async () => [SERVER] } }, /a chart without linkerd-config/],
      ],
      undecided: [
        { declared: { renderControlPlane: () => Promise.reject(new Unseen("charts", "cannot be rendered")) } },
      ],
    },
    "release-change": {
      passes: { declared: charts, ...running("enterprise-2.19.2-fips") },
      refuses: [
        [running("enterprise-2.18.2-fips"), /Upgrade one milestone in each update/],
        [running("edge-26.8.3"), /downgrade/],
        [{ component: { isExport: true }, saved: [mesh({ linkerdVersion: "2.18" })] }, /Upgrade one milestone/],
        [{ ...running("mine"), saved: [mesh({ linkerdVersion: "2.17" })] }, /Upgrade one milestone in each update/],
      ],
      undecided: [
        NO_CLUSTER,
        running("mine"),
        running("2.19", meta(pod, { annotations: { "linkerd.io/proxy-version": "mine" } })),
        { declared: { release: release("edge-26.11.1") } },
        { ...running("edge-26.6.3"), declared: { release: release("edge-28.1.1") } },
      ],
    },
    "value-spelling": {
      passes: {
        declared: {
          path: "values",
          chart: "linkerd-control-plane",
          values: { license: "x", podLabels: { podLabel: "a" } },
        },
      },
      refuses: [
        [
          { declared: { values: { proxy: { defaultInboundPolcy: "deny" } }, render: async () => [] } },
          /Did you mean proxy.defaultInboundPolicy/,
        ],
      ],
      undecided: [
        { declared: { values: { toleration: [] }, render: () => Promise.reject(new Unseen("charts", "is away")) } },
      ],
    },
    adoption: {
      passes: {
        declared: withDefaults({ adopt: true }),
        own: { charts: [adopting({})], mesh: [{}] },
        live: [config({ proxy: { defaultInboundPolicy: "all-unauthenticated" } })],
      },
      refuses: [
        [
          { live: [config({ proxy: { defaultInboundPolicy: "deny" } })] },
          /values.proxy.defaultInboundPolicy: runs as "deny"/,
        ],
        [{ live: [config({ linkerdVersion: "edge-25.4.4" })] }, /linkerdVersion: runs as "edge-25.4.4"/],
        [{ live: [config({ highAvailability: true })] }, /highAvailability: runs as true/],
        [{ live: [config({}), merged(SERVER, { spec: { replicas: 5 } })] }, /controllerReplicas: runs as 5/],
        [{ live: [injector({ failurePolicy: "Fail" })] }, /proxyInjector.failurePolicy: runs as "Fail"/],
        [
          { live: [injector({ namespaceSelector: { matchLabels: { mesh: "on" } } })] },
          /namespaceSelector: runs as .*"mesh"/,
        ],
        [
          {
            own: { trust: [{ kind: "trustAnchors" }] },
            live: [SECRET, merged(CERTIFICATE, { spec: { duration: "48h" } })],
          },
          /issuer.validityHours: runs as 48, and would become 8760/,
        ],
        [
          {
            live: [
              meta(config({}), {
                labels: { "helm.toolkit.fluxcd.io/name": "mesh", "helm.toolkit.fluxcd.io/namespace": "flux" },
              }),
              object("helm.toolkit.fluxcd.io/v2", "HelmRelease", "mesh", "flux"),
            ],
          },
          /HelmRelease flux.mesh: still applies this install[^]*"suspend":true/,
        ],
      ],
      undecided: [NO_CLUSTER],
    },
    "meshed-namespace": {
      passes: { declared: { namespace: "shop" }, live: [injector({ namespaceSelector: {} })] },
      refuses: [
        [{ declared: { namespace: "kube-system" } }, /is exempt/],
        [{ others: { mesh: [withDefaults({ exemptNamespaces: ["shop"] })] } }, /is exempt/],
        [
          {
            live: [meta(core("Namespace", "shop"), { labels: { "config.linkerd.io/admission-webhooks": "disabled" } })],
          },
          /remove its label/,
        ],
        [
          { live: [injector({ namespaceSelector: { matchLabels: { mesh: "on" } } })] },
          /labels that the injector selects/,
        ],
      ],
      undecided: [NO_CLUSTER],
    },
    "server-conflict": {
      passes: {
        declared: { server: server({ app: "cart" }, "http") },
        live: [server({ app: "web" }, "http"), server({ app: "cart" }, 9090)],
      },
      refuses: [
        [{ others: { server: [{ name: "all", server: server({}, "http") }] } }, /belongs to the policy "all"/],
        [
          { own: { meshedNamespace: [{}] }, live: [server({}, "http")] },
          /^metricsReaders: needs the port.*Set it to \[\]/,
        ],
        [
          {
            live: [
              server({ tier: "back" }, 8080),
              core("Pod", "cart", "shop", {
                metadata: { labels: { app: "cart", tier: "back" } },
                spec: { containers: [{ ports: [{ name: "http", containerPort: 8080 }] }] },
              }),
            ],
          },
          /belongs to Server shop/,
        ],
      ],
      undecided: [NO_CLUSTER],
    },
    "crd-change": {
      passes: {
        declared: { ...charts, renderCrds: async () => [crd("serviceprofiles.linkerd.io", "v2")] },
        live: [crd("serviceprofiles.linkerd.io", "v2")],
      },
      refuses: [
        [{ live: [crd("serviceprofiles.linkerd.io", "v1")] }, /may have objects stored as v1/],
        [{ declared: { renderCrds: async () => [core("Secret", "key", "linkerd", { spec: {} })] } }, /also has Secret/],
        [{ declared: settings({ controlPlane: { gatewayApi: false } }) }, /without the Gateway API's CRDs/],
      ],
      undecided: [NO_CLUSTER, NO_STATE, { ...WAITING, declared: settings({ controlPlane: { gatewayApi: false } }) }],
    },
    "extension-move": {
      passes: {
        declared: { ...settings({}), id: "viz", name: "mesh-viz" },
        saved: [saved("mesh-viz-namespace", core("Namespace", "linkerd-viz"))],
      },
      refuses: [
        [
          { declared: settings({ extensions: { viz: { namespace: "other" } } }) },
          /the extension runs in "linkerd-viz"/,
        ],
      ],
      undecided: [NO_STATE, { unknown: "extensions.viz.namespace" }],
    },
    "extension-release": {
      passes: {
        declared: { ...settings({ controlPlane: { enabled: false } }), id: "viz", release: release("2.20") },
        ...running("2.20"),
      },
      refuses: [
        [running("2.19"), /An extension follows the control plane/],
        [{ declared: { ...settings({}), release: release("2.18") } }, /An extension follows the control plane/],
        [{ live: [] }, /no control plane runs in "linkerd"/],
      ],
      undecided: [NO_CLUSTER, { ...WAITING, live: [] }],
    },
    "cni-leaving": {
      passes: { declared: withDefaults({}), saved: plugin, live: [config({ cniEnabled: false })] },
      refuses: [
        [{ live: [config({ cniEnabled: true })] }, /still counts on the plugin/],
        [{ live: [pod] }, /1 pod still need the plugin/],
        [
          {
            declared: withDefaults({ extensions: { cni: {} }, controlPlane: { values: { cniEnabled: false } } }),
            live: [
              config({ cniEnabled: true }),
              pod,
              meta(core("Namespace", "apps"), { labels: { "pod-security.kubernetes.io/enforce": "baseline" } }),
            ],
          },
          /Pod Security would refuse/,
        ],
      ],
      undecided: [NO_STATE, NO_CLUSTER],
    },
    "multicluster-leaving": {
      passes: {
        declared: withDefaults({}),
        saved: [
          saved("mesh-multicluster:a", core("ServiceAccount", "a", "mc"), { below: "linkerd:index:Multicluster$" }),
        ],
      },
      refuses: [
        [{ live: [object("multicluster.linkerd.io/v1alpha3", "Link", "west", "mc")] }, /would delete Link mc\/west/],
      ],
      undecided: [NO_STATE, NO_CLUSTER],
    },
    "root-change": {
      passes: { declared: { path: "trustAnchors", ...set(root("a", first, { pinned: read(first) })) } },
      refuses: [
        [
          { declared: set(root("a", second, { pinned: read(first) })) },
          /^trustAnchors.authorities.a.certPem: is another certificate/,
        ],
        [
          { declared: set({ ...root("a", first), generated: { keyPem: second.privateKeyPem } }) },
          /no longer has its key/,
        ],
        [
          { declared: set({ ...root("a", first), generated: { keyPem: first.privateKeyPem, validityHours: 5 } }) },
          /would replace the root/,
        ],
        [{ declared: set({ ...root("a", old), generated: { keyPem: old.privateKeyPem } }) }, /expired on/],
      ],
      undecided: [{ declared: set(root("a", undefined)) }],
    },
    "root-fitness": {
      passes: { declared: { kind: "trustAnchors", ...settings({}), ...set(root("a", first)) } },
      refuses: [
        [{ ...NO_CLUSTER, declared: set(root("a", shallow)) }, /^trustAnchors.authorities.a.certPem: .*path length/],
      ],
      undecided: [{ unknown: "linkerdVersion" }],
    },
    "rotation-step": {
      passes: {
        declared: {
          kind: "trustAnchors",
          ...settings({}),
          ...set(root("a", first), root("b", second)),
          survey: survey(false),
        },
      },
      refuses: [
        [{ declared: set(root("b", second)) }, /at once, which breaks trust/],
        [
          { declared: settings({ rotation: { automatic: true } }), component: { isExport: true } },
          /name that in rotation.observe/,
        ],
      ],
      undecided: [{ declared: { survey: survey(true) } }, { unknown: "abandon" }],
    },
    "recorded-roots": {
      passes: {
        declared: {
          prefix: "mesh-roots",
          lineage: Promise.resolve("linkerd:index:Mesh"),
          retiring: [],
          ...set(root("a", first)),
        },
        saved: [record("mesh-roots-established", {}), record("mesh-roots-a-pin", { certPem: first.certPem })],
      },
      refuses: [
        [{ declared: set(root("b", second)) }, /would sign before anything trusts it/],
        [{ declared: { prefix: "mesh-other", ...set(root("a", second)) } }, /deletes those of "mesh-roots"/],
      ],
      undecided: [NO_STATE],
    },
    "signing-root": {
      passes: {
        declared: {
          path: "issuer",
          dnsName: "a.test",
          purpose: { version: linkerdVersion() },
          signer: root("a", first),
        },
      },
      refuses: [[{ declared: { signer: constrained } }, /^issuer/]],
      undecided: [{ declared: { signer: root("a", undefined) } }],
    },
    "readable-pem": {
      passes: { declared: { path: "issuer", ...supplied(issuer) } },
      refuses: [
        [{ declared: supplied({ ...issuer, privateKeyPem: first.privateKeyPem }) }, /^issuer.certPem: /],
        [{ declared: { isBundle: true, ...supplied({ certPem: "text" }) } }, /^issuer: /],
      ],
      undecided: [{ declared: supplied({}) }],
    },
    "supplied-certificate": {
      passes: { declared: { path: "issuer", ...supplied(issuer), signer: root("a", first), judge: () => [] } },
      refuses: [
        [{ declared: { judge: () => [{ path: "certPem", message: "is unfit" }] } }, /^issuer.certPem: is unfit/],
        [
          { declared: { request: { name: "r", renewsAt: read(issuer).notAfter, earlyRenewalHours: 48 } } },
          /counts on longer/,
        ],
      ],
      undecided: [{ declared: supplied({}) }, { unknown: "trustDomain" }],
    },
    "missing-issuer": {
      passes: {
        declared: {
          path: "certManager.issuerRef",
          certificate: CERTIFICATE,
          ref: { group: "cert-manager.io", kind: "Issuer", name: "ca" },
        },
        live: [object("cert-manager.io/v1", "Issuer", "ca", "linkerd")],
      },
      refuses: [[{ live: [] }, /the cluster has no Issuer linkerd\/ca/]],
      undecided: [NO_CLUSTER, { ...WAITING, live: [] }],
    },
    "overlay-ownership": {
      passes: { declared: { objects: [NAMESPACE] }, live: [NAMESPACE] },
      refuses: [
        [{ live: [meta(NAMESPACE, OURS)] }, /belongs to the mesh/],
        [{ others: { object: [{ object: NAMESPACE }] } }, /belongs to the mesh/],
        [
          {
            declared: { objects: [] },
            saved: [saved("mesh:linkerd", NAMESPACE)],
            others: { object: [{ object: SECRET }] },
          },
          /deleted with the mesh/,
        ],
      ],
      undecided: [NO_CLUSTER, NO_STATE],
    },
    "overlay-kinds": {
      passes: { declared: { objects: [route], skipIfNotServed: [] } },
      refuses: [
        [{ unserved: ["IngressRoute"] }, /Install its CRD, or list/],
        [
          {
            unserved: ["IngressRoute"],
            declared: { skipIfNotServed: ["IngressRoute.traefik.io"] },
            live: [route],
            saved: [saved("mesh:apps/web", { ...route, apiVersion: "traefik.io/v0" })],
          },
          /leaving it out would delete it/,
        ],
      ],
      undecided: [NO_CLUSTER, { ...WAITING, unserved: ["IngressRoute"] }],
    },
    "exported-secret": {
      passes: { declared: { path: "values", isSecret: false, why: "which is published" } },
      refuses: [[{ declared: { isSecret: true } }, /into Git in clear/]],
      undecided: "never",
    },
    "link-name": {
      passes: {
        declared: { clusterName: "west" },
        others: { linkName: [{ name: "a", clusterName: "west", hasSameProvider: false }] },
      },
      refuses: [[{ others: { linkName: [{ name: "a", clusterName: "west" }] } }, /is taken by the ClusterLink "a"/]],
      undecided: "never",
    },
    "link-here": {
      passes: {
        declared: { settings: link, ...ends({}) },
        live: [object("apps/v1", "Deployment", "controller-west", "linkerd-multicluster")],
      },
      refuses: [
        [{ live: [] }, /has no controller/],
        [{ declared: ends({}, { here: undefined }) }, /has no Linkerd/],
      ],
      undecided: [NO_CLUSTER, { ...WAITING, live: [] }],
    },
    "link-there": {
      passes: { declared: { settings: link, ...ends({}) } },
      refuses: [
        [{ declared: ends({ installed: installed(2, second) }) }, /do not share trust/],
        [{ declared: ends({ remote: remote("https://127.0.0.1:6443") }) }, /^remote.apiServerAddress: is needed/],
        [{ declared: ends(down) }, /^remote: cannot be read/],
      ],
      undecided: [{ declared: ends(undefined) }, { declared: ends(down, { last: remote("https://west") }) }],
    },
  };
}
