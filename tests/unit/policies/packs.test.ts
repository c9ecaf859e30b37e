import * as assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import * as fs from "node:fs";
import * as path from "node:path";
import { PROXY_INJECTOR } from "../../../core/linkerd/catalogue";
import { closureOf } from "../../../policies/bundle";
import { createPolicies } from "../../../policies/crossguard";
import { PACKS } from "../../../policies/packs";
import { SETTINGS_SCHEMA } from "../../../policies/settings";
import { STABLE, TestInstall } from "../../support/linkerd-install";
import { judge, policiesIn, resourcesOf, runPack, UNKNOWN } from "../../support/policy-run";

const ROOT = path.join(__dirname, "../../..");
const HOST = { now: () => new Date(), isPreview: () => true };
const levels = (pack) => createPolicies(PACKS[pack], HOST).map((one) => `${one.name} ${one.enforcementLevel}`);

const HA = [
  "kube-system-exempt mandatory",
  "control-plane-exempt mandatory",
  "control-plane-replicas mandatory",
  "system-namespace-not-owned mandatory",
  "server-side-apply mandatory",
  "webhook-configurations mandatory",
  "ha-failure-policy advisory",
  "ha-disruption advisory",
  "webhook-backend advisory",
  "webhook-ordering advisory",
  "extension-namespace mandatory",
  "viz-rbac mandatory",
  "cni-plugin mandatory",
  "link-crd mandatory",
  "link-credentials mandatory",
  "link-controller mandatory",
  "extension-namespace-unique advisory",
  "tap-api-service advisory",
  "viz-workloads advisory",
  "viz-injection advisory",
  "viz-prometheus advisory",
  "link-release advisory",
];
const PKI = [
  "identity-config mandatory",
  "trust-anchors mandatory",
  "issuer-certificate mandatory",
  "trust-bundle-copies mandatory",
  "webhook-certificates mandatory",
  "policy-validator-key mandatory",
  "certificate-expiry advisory",
  "viz-certificates mandatory",
  "link-trust mandatory",
];
const workloads = (level) => [
  "inject-annotation mandatory",
  "config-annotations mandatory",
  "injection-reach mandatory",
  `job-completion ${level}`,
  `policy-references ${level}`,
  `server-selection ${level}`,
];

describe("the packs", () => {
  for (const [pack, rules] of Object.entries({
    "linkerd-ha": HA,
    "linkerd-pki": PKI,
    "linkerd-workloads": workloads("mandatory"),
    linkerd: [...HA, ...PKI, ...workloads("advisory")],
  })) {
    it(`pins the names and levels in ${pack}`, () => {
      assert.deepEqual(levels(pack), ["settings mandatory", ...rules, "unchecked advisory"]);
    });
  }

  it("lists each policy with its level, and each setting, in the manual", () => {
    const manual = fs.readFileSync(path.join(ROOT, "docs/policies.md"), "utf8");
    for (const [name, level] of levels("linkerd").map((line) => line.split(" "))) {
      assert.match(manual, new RegExp(`^\\| \`${name}\` +\\| ${level} `, "m"));
    }
    for (const key of Object.keys(SETTINGS_SCHEMA.properties)) assert.match(manual, new RegExp(`^\\| \`${key}\``, "m"));
  });

  it("heads each violation with what must be, and never says that all is well", () => {
    for (const { name, description, enforcementLevel } of createPolicies(PACKS.linkerd, HOST)) {
      const mood = name === "unchecked" ? "could not" : enforcementLevel === "mandatory" ? "must" : "should";
      assert.ok(description.includes(` ${mood} `), description);
    }
  });

  it("lists in each pack the packages that its code loads, in the versions of the whole package", () => {
    const read = (file) => JSON.parse(fs.readFileSync(path.join(ROOT, file), "utf8"));
    const { version, dependencies, peerDependencies } = read("package.json");
    const { packages } = closureOf(path.join(ROOT, "dist"));
    const wanted = Object.fromEntries(packages.map((name) => [name, dependencies[name] ?? peerDependencies[name]]));
    for (const pack of Object.keys(PACKS)) {
      const own = read(`policies/${pack}/package.json`);
      assert.deepEqual([own.version, own.dependencies], [version, wanted]);
    }
  });

  it("loads no heavy library before it needs one", () => {
    const script = 'require("./policies/serve"); console.log(Object.keys(require.cache).join("\\n"))';
    const args = ["-r", "ts-node/register/transpile-only", "-e", script];
    const loaded = execFileSync(process.execPath, args, { cwd: ROOT, encoding: "utf8" });
    assert.match(loaded, /node_modules\/@pulumi\/policy\//);
    assert.doesNotMatch(loaded, /node_modules\/(zod|yaml|@peculiar\/[\w-]+|@pulumi\/kubernetes)\//);
  });

  it("has the SDK decode a resource for one policy only, while there is nothing to report", () => {
    const policies = createPolicies(PACKS.linkerd, HOST);
    const args = { type: "pulumi:pulumi:Stack", urn: "stack", props: {}, opts: {}, getConfig: () => ({}) };
    for (const policy of policies) policy.validateResource[0](args, assert.fail);
    const active = policies.filter((policy) => policy.validateResource.length > 0 || policy.validateStack);
    assert.deepEqual(
      active.map(({ name }) => name),
      ["settings"],
    );
  });

  it("passes a stack without Linkerd in silence", () => {
    const webhooks = [{ name: "gatekeeper.example.com", clientConfig: { service: { name: "gatekeeper" } } }];
    const objects = [
      { apiVersion: "v1", kind: "Namespace", metadata: { name: "kube-system" } },
      { apiVersion: "v1", kind: "Secret", metadata: { name: UNKNOWN }, data: UNKNOWN },
      { apiVersion: "apps/v1", kind: "Deployment", metadata: { name: "linkerd-docs" } },
      {
        apiVersion: "admissionregistration.k8s.io/v1",
        kind: PROXY_INJECTOR.kind,
        metadata: { name: "gate" },
        webhooks,
      },
    ];
    const others = [
      { type: "kubernetes:helm.sh/v3:Release", name: "crds", props: { chart: "linkerd-crds", values: UNKNOWN } },
      { type: "kubernetes:helm.sh/v4:Chart", name: "nginx" },
    ];
    assert.deepEqual(runPack([...resourcesOf(objects), ...others]), []);
  });
});

describe("the packs' settings", () => {
  let install;
  beforeEach(async () => (install = await TestInstall.create()));
  const withSettings = (settings) => judge(install, { config: { settings } });

  it("takes namespaces that something else labels", async () => {
    install = await TestInstall.create(STABLE);
    install.remove(install.kubeSystem);
    assert.deepEqual(policiesIn(judge(install)), ["kube-system-exempt"]);
    assert.deepEqual(withSettings({ labelledNamespaces: ["kube-system"] }), []);
  });

  it("is strict about an unknown version, and follows the older of two", () => {
    install.remove(install.kubeSystem);
    assert.deepEqual(judge(install), []);
    assert.deepEqual(policiesIn(withSettings({ linkerdVersion: "2.15" })), ["kube-system-exempt"]);
    delete install.values.linkerdVersion;
    assert.match(judge(install)[0].message, /Set settings\.linkerdVersion/);
    assert.deepEqual(withSettings({ linkerdVersion: "2.16" }), []);
  });

  it("advises on a 48-hour issuer, unless the threshold is lowered", async () => {
    await install.issue({ days: 2 });
    assert.deepEqual(
      judge(install).map(({ policy, level }) => [policy, level]),
      [["certificate-expiry", "advisory"]],
    );
    assert.deepEqual(withSettings({ expiryWarningDays: 1 }), []);
  });

  it("can declare HA, and ask for more replicas", () => {
    install.values.highAvailability = false;
    assert.deepEqual(withSettings({ minimumReplicas: 3 }), []);
    assert.match(withSettings({ minimumReplicas: 3, highAvailability: true })[0].message, /has 2 replicas.* 3 or more/);
  });

  it("refuses a bad version and an unknown key, once each, with the fix", () => {
    const messages = withSettings({ linkerdVersion: "latest", colour: 1 }).map(({ message }) => message);
    assert.equal(messages.length, 2);
    assert.match(messages[0], /settings\.linkerdVersion: "latest" is not valid: use a milestone/);
    assert.match(messages[1], /settings\.colour: unknown key\. The keys of "settings" are linkerdVersion, /);
  });

  it("runs one policy while all others are disabled, at the level that it is given", () => {
    install.find("Deployment", "linkerd-identity").spec.replicas = 1;
    install.remove(install.issuerSecret);
    const config = { all: "disabled", "control-plane-replicas": "advisory", unchecked: "mandatory" };
    const found = judge(install, { config }).map(({ policy, level }) => [policy, level]);
    assert.deepEqual(found, [["control-plane-replicas", "advisory"]]);
  });
});
