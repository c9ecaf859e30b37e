import assert from "node:assert/strict";
import * as fs from "node:fs";
import * as path from "node:path";
import { eventually, PACKS, repoStack, tool, useSandbox } from "../e2e/support";
import { REAL_CHARTS, realRelease, SMALL_CHARTS, withCharts } from "../e2e/support/charts";
import * as ext from "../e2e/support/extensions";
import * as mesh from "../e2e/support/mesh";
import { createWorkload, meshwright } from "../e2e/support/meshwright";
import { apply, propagation, PROPAGATION_SECONDS, RETIRING, SECRET_DELAY_MS } from "../e2e/support/rotation";

const CHARTS = REAL_CHARTS ?? SMALL_CHARTS;
const QUICK = { highAvailability: false, propagationSeconds: PROPAGATION_SECONDS };

for (const [title, charts] of Object.entries({
  LINKERD_CHARTS: REAL_CHARTS,
  "stable-2.14.10 in LINKERD_RELEASES": realRelease("stable-2.14.10"),
})) {
  (charts ? describe : describe.skip)(`all three extensions on Linkerd's own charts (needs ${title})`, function () {
    this.timeout(0);
    const sandbox = useSandbox({ realInjector: false });

    it("deploy under the packs, change nothing in a second update, and go on destroy", async () => {
      const stack = await repoStack(sandbox(), "prod", { ...withCharts(charts), extensions: ext.ALL_THREE });
      await stack.up(...PACKS);
      await ext.untilVizAnswers(sandbox());
      assert.deepEqual(await sandbox().api.list("/apis/batch/v1/jobs"), []);
      assert.deepEqual(await mesh.plannedChanges(stack), []);
      await stack.destroy("--skip-preview");
      const left = (await sandbox().api.list("/api/v1/namespaces")).map(({ metadata }) => metadata.name);
      assert.deepEqual(
        left.filter((name) => name.startsWith("linkerd")),
        [],
      );
    });
  });
}

const FORMER = realRelease("edge-25.10.7");

(FORMER && REAL_CHARTS ? describe : describe.skip)(
  "all three extensions on 2.19 (needs edge-25.10.7 in LINKERD_RELEASES, and LINKERD_CHARTS)",
  function () {
    this.timeout(0);
    const sandbox = useSandbox({ realInjector: false });

    it("are refused ahead of the control plane, and upgrade with it", async () => {
      const stack = await repoStack(sandbox(), "prod", { ...withCharts(FORMER), ...QUICK, extensions: ext.ALL_THREE });
      await stack.up("--skip-preview");
      stack.configure({ extensions: { ...ext.ALL_THREE, viz: { charts: REAL_CHARTS.charts } } });
      assert.match(
        await mesh.refused(sandbox(), stack, "preview"),
        /extensions.viz.chartVersion: .*follows the control plane/,
      );
      await apply(stack, { ...withCharts(REAL_CHARTS), extensions: ext.ALL_THREE });
      assert.ok(
        (await sandbox().api.get(ext.TAP_SERVER)).spec.template.spec.containers[0].image.endsWith(
          REAL_CHARTS.linkerdVersion,
        ),
      );
      assert.deepEqual(await mesh.plannedChanges(stack), []);
    });
  },
);

describe("viz on a running mesh", function () {
  this.timeout(0).bail(true);
  const sandbox = useSandbox({ realInjector: false });
  const tapCertificate = async () =>
    (await mesh.secretData(sandbox(), "/api/v1/namespaces/linkerd-viz/secrets/tap-k8s-tls"))["tls.crt"];
  let stack;

  async function assertUndisturbed(work) {
    const before = await tapCertificate();
    const { calls, failures } = await ext.callingVizDuring(sandbox(), () => work().then(propagation));
    console.log(`      ${failures.length} of ${calls} calls to each server failed`);
    assert.deepEqual(failures, []);
    assert.notEqual(await tapCertificate(), before);
  }

  it("is reported where Helm has installed it, and is then adopted with no failed call", async () => {
    stack = await repoStack(sandbox(), "prod", { ...withCharts(CHARTS), ...QUICK });
    await stack.up("--skip-preview");
    const install = [
      "install",
      "linkerd-viz",
      path.join(CHARTS.charts, "linkerd-viz"),
      "-n",
      "linkerd-viz",
      "--create-namespace",
      "--no-hooks",
      "--set",
      "prometheus.globalConfig.scrape_interval=7s",
    ];
    const { code, output } = await sandbox().run(await tool("helm"), install);
    assert.equal(code, 0, output);
    await ext.untilVizAnswers(sandbox());
    sandbox().webhooks.secretDelayMs = SECRET_DELAY_MS;
    const uids = () => mesh.metadataOf(sandbox(), "uid", [ext.TAP, ext.TAP_INJECTOR, ext.TAP_SERVER]);
    const before = await uids();

    stack.configure({ extensions: { viz: {} } });
    assert.match(
      await mesh.refused(sandbox(), stack, "preview"),
      /Namespace linkerd-viz: exists already.*adopt to true/,
    );
    await assertUndisturbed(async () => {
      const values = { prometheus: { globalConfig: { scrape_interval: "7s" } } };
      await apply(stack, { adopt: true, extensions: { viz: { values } } });
      await propagation();
      await apply(stack, { adopt: undefined });
    });
    assert.deepEqual(await uids(), before);
    assert.equal(mesh.certificatesOf(mesh.decode((await sandbox().api.get(ext.TAP)).spec.caBundle)).length, 1);
    assert.deepEqual(await mesh.plannedChanges(stack), []);
  });

  it("fails no call through a renewal", () =>
    assertUndisturbed(async () => {
      await mesh.moveEnd(stack, "LocallySignedCert", 1);
      await stack.up("--skip-preview");
    }));

  it("fails none through a rotation of the webhook CAs, which rolls no pod", async () => {
    const generation = await mesh.metadataOf(sandbox(), "generation", [ext.TAP_SERVER]);
    await assertUndisturbed(async () => {
      stack.configure({ webhookAuthorities: RETIRING, rotation: { automatic: true } });
      const { code, output } = await meshwright(sandbox(), "rotate --stack prod --yes --poll-seconds 1", {
        cwd: stack.dir,
      });
      assert.equal(code, 0, output);
    });
    assert.deepEqual(await mesh.metadataOf(sandbox(), "generation", [ext.TAP_SERVER]), generation);
  });

  it("does fail calls under a caBundle that lacks the signer", async () => {
    const caBundle = btoa((await stack.outputs()).trustAnchorsPem);
    await sandbox().api.patch(ext.TAP, { spec: { caBundle } });
    const [entry] = (await sandbox().api.get(ext.TAP_INJECTOR)).webhooks;
    await sandbox().api.patch(ext.TAP_INJECTOR, {
      webhooks: [{ ...entry, clientConfig: { ...entry.clientConfig, caBundle } }],
    });
    await eventually(async () => assert.match((await ext.callViz(sandbox())).join(), /x509.*not reached/));
    assert.match((await meshwright(sandbox(), "status")).stdout, /the tap's certificate does not verify/);
  });

  it("can be switched off, which leaves the adopted namespace, and on again", async () => {
    await apply(stack, { extensions: undefined });
    assert.deepEqual(
      [await sandbox().api.get(ext.TAP), await sandbox().api.get(ext.TAP_SERVER)],
      [undefined, undefined],
    );
    assert.ok(await sandbox().api.get("/api/v1/namespaces/linkerd-viz"));
    await apply(stack, { extensions: { viz: {} } });
    await ext.untilVizAnswers(sandbox());
  });
});

describe("the CNI plugin on a running mesh", function () {
  this.timeout(0).bail(true);
  const sandbox = useSandbox({ realInjector: false });
  const LEVEL = "pod-security.kubernetes.io/enforce";
  let stack;
  const using = (values, cni) => ({ ...withCharts(SMALL_CHARTS, values), extensions: cni && { cni } });

  /** Runs each kubectl command of a refusal. */
  async function follow(pattern) {
    const output = await mesh.refused(sandbox(), stack, "preview");
    assert.match(output, pattern);
    for (const command of new Set(output.match(/(?<=kubectl ).*/g)))
      assert.equal((await sandbox().run("kubectl", command.split(" "))).code, 0);
  }

  it("comes without taking privileges from the namespace that runs", async () => {
    stack = await repoStack(sandbox(), "prod", { ...using({}), ...QUICK });
    await stack.up("--skip-preview");
    await apply(stack, using({}, {}));
    assert.equal((await sandbox().api.get(mesh.PATHS.namespace)).metadata.labels[LEVEL], "privileged");
    assert.deepEqual(await mesh.plannedChanges(stack), []);
    await sandbox().createNamespace("apps");
    await sandbox().webhooks.addServices("linkerd");
    await mesh.untilInjecting(sandbox());
    await createWorkload(sandbox(), "Deployment", "web");
    await sandbox().api.patch("/api/v1/namespaces/apps", { metadata: { labels: { [LEVEL]: "baseline" } } });
  });

  it("rolls for a setting that it shares with the control plane", async () => {
    const before = (await sandbox().api.get(ext.PLUGIN)).metadata.generation;
    stack.configure(using({ proxy: { uid: 2200 } }, {}));
    await stack.up();
    assert.equal((await sandbox().api.get(ext.PLUGIN)).metadata.generation, before + 1);
  });

  it("goes in two updates, once the refusals' advice is followed", async () => {
    stack.configure(using({ cniEnabled: false }, {}));
    await follow(/Pod Security would refuse/);
    await stack.up("--skip-preview");
    stack.configure(using({}));
    await follow(/still need the plugin/);
    await eventually(() => stack.preview(), 120_000);
    await stack.up("--skip-preview");
    assert.equal(await sandbox().api.get(ext.PLUGIN), undefined);
  });
});

describe("the extensions", function () {
  this.timeout(0);
  const sandbox = useSandbox({ realInjector: false });

  it("deploy as components of their own, in one update with their mesh", async () => {
    const { charts, linkerdVersion } = SMALL_CHARTS;
    const lone = JSON.stringify({ charts, linkerdVersion, controlPlaneValues: { cniEnabled: true } });
    const stack = await mesh.programStack(sandbox(), `new linkerd.Viz("viz", ${lone});`);
    assert.match(await mesh.refused(sandbox(), stack), /linkerdNamespace: no control plane runs in "linkerd"/);
    stack.write(
      mesh.program(`const cni = new linkerd.Cni("cni", ${lone});
        const mesh = new linkerd.Mesh("mesh", ${JSON.stringify(withCharts(SMALL_CHARTS, { cniEnabled: true }))}, { dependsOn: cni });
        exports.expiries = new linkerd.Viz("viz", ${lone}, { dependsOn: mesh }).expiries;
        new linkerd.Multicluster("multicluster", ${lone}, { dependsOn: mesh });`),
    );
    await stack.up(...PACKS);
    await ext.untilVizAnswers(sandbox());
    assert.deepEqual(Object.keys((await stack.outputs()).expiries).sort(), [
      "tap",
      "tapInjector",
      "webhookAuthorities.initial",
    ]);
    assert.deepEqual(await mesh.plannedChanges(stack), []);
    await stack.destroy("--skip-preview");
  });

  it("go into an export's folders, with the real CA bundle", async () => {
    const stack = await repoStack(sandbox(), "prod", {
      ...withCharts(CHARTS),
      extensions: ext.ALL_THREE,
      export: { directory: "out" },
    });
    await stack.up();
    const read = (file) => fs.readFileSync(path.join(stack.dir, "out", file), "utf8");
    assert.deepEqual(
      read("flux/kustomization.yaml")
        .match(/(?<=- )[\w-]+/g)
        .sort(),
      ["cni", "extension-webhooks", "extensions", "mesh", "mesh-webhooks"],
    );
    assert.match(read("cni/kustomization.yaml"), /daemonset.*namespace_linkerd-cni/s);
    assert.match(read("mesh/namespace_linkerd-viz.yaml"), /enforce: restricted/);
    assert.match(read("extensions/kustomization.yaml"), /deployment.apps_linkerd-viz_tap\./);
    const tap = read("extension-webhooks/apiservice.apiregistration.k8s.io_v1alpha1.tap.linkerd.io.yaml");
    assert.ok(tap.includes(btoa((await stack.outputs()).webhookCaBundlePem)));
    assert.doesNotMatch(tap, /meshwright.io\/stage/);

    stack.configure({ extensions: undefined });
    assert.match((await stack.pulumi("up", "--yes")).output, /would be removed while the injector counts on it/);
  });
});
