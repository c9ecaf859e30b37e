import assert from "node:assert/strict";
import { policyObjects } from "../../../core/access/objects";
import { resourcesOf, runPack, UNKNOWN } from "../../support/policy-run";
import { INJECTED, marked, NAMESPACES, PODS } from "../../support/seeded-pods";

const INJECT = "linkerd.io/inject";
const NATIVE = "config.alpha.linkerd.io/proxy-enable-native-sidecar";
const ASKING = { annotations: { [INJECT]: "enabled" } };
const APP = { name: "app", image: "app", ports: [{ name: "http", containerPort: 80 }] };

const namespace = (marks = {}, name = "shop") => ({
  apiVersion: "v1",
  kind: "Namespace",
  metadata: { name, ...marks },
});
const workload = (kind, pod = {}, own = {}, spec = {}) => ({
  apiVersion: kind === "Job" ? "batch/v1" : "apps/v1",
  kind,
  metadata: { name: "cart", namespace: "shop", ...own },
  spec: { template: { metadata: { labels: { app: "cart" }, ...pod }, spec: { containers: [APP], ...spec } } },
});
const annotated = (annotations) => workload("Deployment", { annotations });
const job = (annotations = {}, spec = {}) => workload("Job", { annotations }, {}, spec);
const policy = (settings = {}) =>
  Object.values(
    policyObjects("cart", {
      ...{ namespace: "shop", podSelector: { app: "cart" }, port: "http", serverVersion: "v1beta3" },
      allow: [{ serviceAccount: "web" }, { namespace: "monitoring", paths: ["/metrics"] }],
      ...settings,
    }),
  ).flat();
const SHOP = [namespace(ASKING), workload("Deployment")];
const without = (kind) => policy().filter((one) => one.kind !== kind);

const judge = (objects, pack = "linkerd-workloads") => runPack(resourcesOf(objects), { pack });

describe("the pack linkerd-workloads", () => {
  for (const [what, objects, name, expected] of [
    ["a label on a namespace", [namespace({ labels: ASKING.annotations })], "inject-annotation", /as a label/],
    ["a label on pods", [workload("Deployment", { labels: ASKING.annotations })], "inject-annotation", /as a label/],
    ["the annotation on a workload itself", [workload("StatefulSet", {}, ASKING)], "inject-annotation", /own metadata/],
    ["the value true", [annotated({ [INJECT]: "true" })], "inject-annotation", /Use enabled, disabled, ingress/],
    [
      "a misspelt inject",
      [annotated({ "linkerd.io/injcet": "enabled" })],
      "config-annotations",
      /mean linkerd.io\/inject/,
    ],
    ["a misspelt key", [annotated({ "config.linkerd.io/opaque-port": "25" })], "config-annotations", /opaque-ports\?/],
    [
      "a key without its prefix",
      [annotated({ "linkerd.io/skip-inbound-ports": "25" })],
      "config-annotations",
      /mean config\./,
    ],
    ["a bad quantity", [annotated({ "config.linkerd.io/proxy-memory-limit": "64MB" })], "config-annotations", /64Mi/],
    [
      "a bad policy",
      [namespace({ annotations: { "config.linkerd.io/default-inbound-policy": "Deny" } })],
      "config-annotations",
      /deny/,
    ],
    ["kube-system", [workload("Deployment", ASKING, { namespace: "kube-system" })], "injection-reach", /is exempt/],
    [
      "the host's network",
      [workload("DaemonSet", ASKING, {}, { hostNetwork: true })],
      "injection-reach",
      /host's network/,
    ],
    [
      "a Job with a plain sidecar",
      [namespace(ASKING), job({ [NATIVE]: "false" })],
      "job-completion",
      /never ends, since/,
    ],
    ["a Job in a mesh of another stack", [namespace(ASKING), job()], "unchecked", /never ends if/],
    ["a missing authentication", [...SHOP, ...without("MeshTLSAuthentication")], "policy-references", /lacks/],
    ["a missing Server", [...SHOP, ...without("Server")], "policy-references", /names Server/],
    ["a Server that another stack may have", without("Server"), "unchecked", /does not show/],
    [
      "a Server for no pod",
      [...SHOP, ...policy({ podSelector: { app: "crat" } })],
      "server-selection",
      /selects no pod/,
    ],
    ["a Server for no port", [...SHOP, ...policy({ port: "htpp" })], "server-selection", /has the port htpp/],
    ["a Server whose pods are elsewhere", policy(), "unchecked", /selects no pod/],
  ])
    it(`reports ${what} under ${name}`, () => {
      const found = judge(objects);
      assert.deepEqual([...new Set(found.map((one) => one.policy))], [name]);
      assert.match(found[0].message, expected);
    });

  for (const [what, objects] of Object.entries({
    "a whole application": [...SHOP, ...policy()],
    "a label beside the annotation": [workload("Deployment", { ...ASKING, labels: ASKING.annotations })],
    "a later release's annotation": [annotated({ "config.linkerd.io/quite-new-setting": "x" })],
    "good values": [
      annotated({ "config.linkerd.io/skip-outbound-ports": "25, 80-90", "config.linkerd.io/proxy-cpu-limit": "0.5" }),
    ],
    "unknown values": [namespace({ annotations: UNKNOWN }), annotated({ [INJECT]: UNKNOWN })],
    "a Job with a native sidecar": [namespace(ASKING), job({ [NATIVE]: "true" })],
    "a Job that opts out": [namespace(ASKING), job({ [INJECT]: "disabled" })],
    "a Job that stops its proxy": [
      namespace(ASKING),
      job({ [NATIVE]: "false" }, { containers: [{ ...APP, command: ["linkerd-await", "--shutdown"] }] }),
    ],
  }))
    it(`passes ${what}`, () => assert.deepEqual(judge(objects), []));

  it("blocks only on a certain fault in the combined pack", () => {
    const objects = [namespace(ASKING), annotated({ [INJECT]: "yes" }), ...without("Server")];
    const levels = new Set(judge(objects, "linkerd").map(({ policy, level }) => `${policy} ${level}`));
    assert.deepEqual([...levels], ["inject-annotation mandatory", "policy-references advisory"]);
  });

  it("agrees with Linkerd's injector on which of 200 seeded workloads get a proxy", () => {
    // Without native sidecars, exactly the Jobs with a proxy never end.
    const homes = Object.entries(NAMESPACES).map(([name, marks]) =>
      namespace({ ...marks, annotations: { ...marks.annotations, [NATIVE]: "false" } }, name),
    );
    const jobs = PODS.map(({ metadata: { name, namespace, ...marks }, spec }) =>
      workload("Job", marks, { name, namespace }, spec),
    );
    const stuck = judge([...homes, ...jobs]).filter(({ policy }) => policy === "job-completion");
    assert.equal(marked(stuck.map(({ urn }) => urn.split("::").at(-1))), INJECTED.true);
  });
});
