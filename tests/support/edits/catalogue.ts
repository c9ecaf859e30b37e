/** What an operator might do to a program. A plan is `meshProgram`'s args, with the parts that stand around the mesh. */
import * as path from "node:path";
import { WEBHOOKS } from "../../../core/linkerd/catalogue";
import { EXTENSIONS } from "../../../core/linkerd/extensions";
import { TRUST_ROOTS_CONFIG_MAP } from "../../../core/linkerd/names";
import { SMALL_CHARTS } from "../../e2e/support/charts";
import { program } from "../../e2e/support/mesh";
import { RUNNING } from "../../e2e/support/running";
import * as pki from "../pki";

export const FIRST_PLAN = {
  ...RUNNING,
  name: "mesh",
  controlPlane: { ...RUNNING.controlPlane, values: { linkerdVersion: "edge-25.4.4" } },
};

export function programOf({ name, options = {}, overlay = undefined, group = false, provider = false, ...args }) {
  const json = JSON.stringify;
  return program(`
    const options = ${json(options)};
    if (${provider}) options.providers = [new k8s.Provider("cluster", {})];
    if (${group}) options.parent = new pulumi.ComponentResource("test:index:Platform", "platform");
    const mesh = new linkerd.Mesh(${json(name)}, ${json(args)}, options);
    ${overlay ? `new linkerd.Overlay("apps", ${json(overlay)}, { dependsOn: mesh });` : ""}`);
}

export function withValue(object, [key, ...rest], value) {
  return { ...object, [key]: rest.length > 0 ? withValue(object?.[key], rest, value) : value };
}

/** Each of the values, at a path of the plan. */
const setting = (at, ...values) =>
  values.map((value) => ({
    name: `${at} = ${JSON.stringify(value, (key, one) => (key.endsWith("Pem") ? "…" : one))}`,
    apply: (plan) => withValue(plan, at.split("."), value),
  }));

const aliased = (plan, alias) => withValue(plan, ["options", "aliases"], [...(plan.options?.aliases ?? []), alias]);
const renamed = (plan) => ({ ...plan, name: `${plan.name}x` });

async function rootEdits(kind, certificates) {
  const [own, other] = await Promise.all([pki.root(), pki.root()]);
  const edit = (name, change) => ({
    name: `${kind}: ${name}`,
    apply(plan) {
      const set = { authorities: { initial: {} }, signer: "initial", ...plan[kind] };
      return { ...plan, [kind]: { ...set, ...change(set) } };
    },
  });
  const adding = (name, root) => (set) => ({ authorities: { ...set.authorities, [name]: root } });
  const signing = edit("add a supplied root and sign with it", (set) => ({
    ...adding("own", pki.pems(own))(set),
    signer: "own",
  }));
  const supplied = await certificates(own);
  return [
    edit("add a root", adding("next", {})),
    edit("add a supplied root", adding("own", pki.pems(own))),
    edit("give that name another root", adding("own", pki.pems(other))),
    edit("add a root and sign with it", (set) => ({ ...adding("next", {})(set), signer: "next" })),
    signing,
    { name: `${kind}: supply the certificates`, apply: (plan) => ({ ...signing.apply(plan), ...supplied }) },
    edit("retire the first root", adding("initial", { retire: true })),
    edit("sign with the first root", () => ({ signer: "initial" })),
    edit("keep only the first root", () => ({ authorities: { initial: {} }, signer: "initial" })),
    edit("change the first root's life", adding("initial", { validityHours: 20_000 })),
    edit("abandon a stranger", () => ({ abandon: ["ab".repeat(32)] })),
    // Once another root signs, this is the last step of a rotation.
    {
      ...edit("drop the first root while it signs", () => ({ authorities: { next: {} }, signer: "next" })),
      suits: (plan) => (plan[kind]?.signer ?? "initial") === "initial",
    },
  ];
}

const NAMESPACE = { apiVersion: "v1", kind: "Namespace", metadata: { name: "linkerd" } };
const ROOTS = { apiVersion: "v1", kind: "ConfigMap", metadata: { name: TRUST_ROOTS_CONFIG_MAP, namespace: "linkerd" } };
const WITHOUT = { matchExpressions: [{ key: "example.test/skip", operator: "DoesNotExist" }], matchLabels: {} };
const SECRETS = { operations: ["CREATE"], apiGroups: [""], apiVersions: ["v1"], resources: ["secrets"], scope: "*" };

/** Every edit, with `suits` where it is a mistake only in some plans. */
export async function allEdits() {
  const serving = async (root) => {
    const pairs = WEBHOOKS.map(async ({ id, service }) => [
      id,
      pki.pems(await pki.serving(root, `${service}.linkerd.svc`)),
    ]);
    return { webhookCertificates: Object.fromEntries(await Promise.all(pairs)) };
  };
  const strangers = pki.pems(await pki.root());
  return [
    { name: "rename", apply: renamed },
    { name: "rename and adopt", apply: (plan) => ({ ...renamed(plan), adopt: true }) },
    { name: "rename with an alias", apply: (plan) => aliased(renamed(plan), { name: plan.name }) },
    ...setting("group", true),
    ...setting("provider", true, false),
    ...setting("options.retainOnDelete", true, false),
    ...setting("overlay", { manifests: [ROOTS] }, { manifests: [NAMESPACE] }, undefined),
    ...setting("namespace", "mesh"),
    ...setting("createNamespace", false, true),
    ...setting("trustDomain", "example.test"),
    ...setting("linkerdVersion", "2.8", "2.14", "edge-26.8.3"),
    ...setting("highAvailability", false, true),
    ...(await rootEdits("trustAnchors", async (root) => ({ issuer: pki.pems(await pki.issuer(root)) }))),
    ...(await rootEdits("webhookAuthorities", serving)),
    ...["issuer", "webhookCertificates"].flatMap((at) =>
      setting(at, { validityHours: 720, earlyRenewalHours: 100 }, {}),
    ),
    ...setting("webhooks.enabled", false, true),
    ...WEBHOOKS.flatMap(({ id }) => [
      ...setting(`webhooks.${id}`, {
        failurePolicy: "Ignore",
        timeoutSeconds: 5,
        namespaceSelector: WITHOUT,
        objectSelector: WITHOUT,
      }),
      ...setting(`webhooks.${id}`, { failurePolicy: "Fail", rules: [SECRETS] }),
    ]),
    ...setting("exemptNamespaces", [], ["kube-system", "default"], ["missing"]),
    ...setting("exemption", { force: true, retainOnDelete: true }),
    ...setting("controlPlane.enabled", false, true),
    {
      name: "leave the chart and the webhooks to another tool",
      apply: (plan) => withValue(withValue(plan, ["webhooks", "enabled"], false), ["controlPlane", "enabled"], false),
    },
    ...setting("controlPlane.charts", `${SMALL_CHARTS.charts}/.`, path.join(SMALL_CHARTS.charts, "missing")),
    ...setting("controlPlane.chartName", "linkerd-control-plane", "linkerd-crds"),
    ...setting("controlPlane.crdsChartName", "linkerd-crds", "missing"),
    ...setting("controlPlane.chartVersion", "2026.6.3"),
    ...setting("controlPlane.crdsChartVersion", "2026.6.3"),
    ...setting("controlPlane.values.controllerReplicas", 0, 2),
    ...setting("controlPlane.values.linkerdVersion", "edge-24.11.8", "edge-25.10.7", "edge-26.6.3"),
    ...setting("controlPlane.gatewayApi", false, true),
    ...setting("controlPlane.retainCrds", false),
    ...setting("controlPlane.allowJump", { from: "2.14", to: "2.16" }),
    ...setting("certManager.enabled", true, false),
    ...setting("certManager.issuerRef", { name: "missing", kind: "Issuer", group: "cert-manager.io" }),
    ...setting("certManager.webhookIssuerRef", { name: "missing", kind: "ClusterIssuer", group: "cert-manager.io" }),
    ...setting("certManager.timeoutSeconds", 10),
    ...setting("propagationSeconds", 1),
    ...setting("rotation.automatic", true, false),
    ...setting("rotation.peers", { west: { kubeconfig: "missing", context: "west", namespace: "linkerd" } }),
    ...setting("rotation.observe", { kubeconfig: "missing", context: "west" }),
    ...setting("rotation.confirm", ["remove-0123abcd"]),
    ...setting("alerts", { enabled: true, labels: { release: "monitoring" } }, { enabled: false }),
    ...Object.entries(EXTENSIONS).flatMap(([id, { chart, namespace }]) =>
      setting(
        `extensions.${id}`,
        {
          enabled: true,
          namespace,
          createNamespace: true,
          values: {},
          charts: SMALL_CHARTS.charts,
          chartName: chart,
          chartVersion: "2026.6.3",
        },
        { namespace: `other-${id}` },
        { createNamespace: false },
        { enabled: false },
      ),
    ),
    ...setting("extensions.viz", { tap: strangers, tapInjector: strangers }),
    ...setting("images", { registry: "registry.example.test/mirror", pullSecrets: ["mirror"] }),
    ...setting("issuer.fromCluster", true),
    ...setting("deletionProtection", false, true),
    ...setting("adopt", true, false),
  ];
}
