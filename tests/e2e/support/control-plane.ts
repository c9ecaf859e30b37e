import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import * as YAML from "yaml";
import { PACKS, repoStack, useSandbox } from ".";
import { REAL_CHARTS, withCharts } from "./charts";
import * as mesh from "./mesh";

const DEPLOYMENTS = "/apis/apps/v1/namespaces/linkerd/deployments";
const CONFIG = "/api/v1/namespaces/linkerd/configmaps/linkerd-config";
const CRD = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions/serviceprofiles.linkerd.io";
export const realCharts = () => REAL_CHARTS;
const ofKind = (changes, kind) =>
  changes.filter((change) => change.split(" ")[1] === kind).map((change) => change.split(" ")[0]);

/** `chartsOf` gives the charts, or undefined to skip. The render has its values baked in, so it takes only some tests. */
export function controlPlaneTests(title, chartsOf, { takesValues }) {
  describe(`the control plane from ${title}`, () => {
    let charts, stack;
    before(function () {
      if (!(charts = chartsOf())) this.skip();
    });
    const sandbox = useSandbox();
    const checks = mesh.linkerdChecks(sandbox);
    before(async () => {
      sandbox().webhooks.requireBackend = true;
      await sandbox().createNamespace("apps");
      stack = await repoStack(sandbox(), "prod", withCharts(charts));
    });

    if (takesValues) {
      it("is blocked in the very first preview with one replica under HA", async () => {
        stack.configure(withCharts(charts, { controllerReplicas: 1 }));
        const output = await mesh.refused(sandbox(), stack, "preview", ...PACKS);
        stack.configure(withCharts(charts));
        assert.match(output, /\[mandatory\].*control-plane-replicas/);
        assert.match(output, /Deployment .*linkerd-proxy-injector create/);
      });

      it("refuses a chart whose webhook rules are not those of linkerdVersion", async () => {
        stack.configure({ linkerdVersion: "2.15" });
        const output = await mesh.refused(sandbox(), stack, "preview");
        stack.configure(withCharts(charts));
        assert.match(output, /webhooks.policyValidator.rules: the chart's rules differ from the mesh's/);
      });
    }

    it("comes up under HA, passes both packs, and refuses no pod meanwhile", async () => {
      const { refusals, total } = await mesh.admittingDuring(sandbox(), async () => {
        assert.doesNotMatch((await stack.up(...PACKS)).output, /\[(mandatory|advisory)\]/);
        await mesh.untilInjecting(sandbox());
      });
      assert.deepEqual(refusals, []);
      assert.ok(total > 20);
      assert.equal((await sandbox().api.get(mesh.PATHS.injector)).webhooks[0].failurePolicy, "Fail");

      const { trustAnchorsPem, webhookCaBundlePem } = await stack.outputs();
      const values = YAML.parse((await sandbox().api.get(CONFIG)).data.values);
      assert.equal(values.identityTrustAnchorsPEM, trustAnchorsPem);
      assert.equal(values.policyValidator.caBundle, webhookCaBundlePem);
      const deployments = await sandbox().api.list(DEPLOYMENTS);
      const hash = createHash("sha256").update(trustAnchorsPem).digest("hex");
      const seen = deployments.map(({ spec, status }) => [
        status.readyReplicas,
        spec.template.metadata.annotations["linkerd.io/trust-root-sha256"],
      ]);
      assert.deepEqual(seen, Array(3).fill([3, hash]));
      if (charts === REAL_CHARTS) await checks.take();
    });

    it("changes nothing on a second up", () => stack.up("--skip-preview", "--expect-no-changes"));

    if (takesValues) {
      it("changes nothing after a refresh either", () =>
        stack.up("--skip-preview", "--refresh", "--expect-no-changes"));

      it("previews a new root as three rolling Deployments, and nothing deleted", async () => {
        stack.configure({ trustAnchors: { authorities: { initial: {}, next: {} }, signer: "initial" } });
        const changes = await mesh.plannedChanges(stack);
        stack.configure({ trustAnchors: undefined });
        assert.deepEqual(ofKind(changes, "Deployment"), ["update", "update", "update"]);
        assert.deepEqual(
          changes.filter((change) => !/^(create|update) /.test(change)),
          [],
        );
      });

      it("previews a renewal as new certificates and patches, with the workloads untouched", async () => {
        await mesh.moveEnd(stack, "LocallySignedCert", 1);
        const changes = await mesh.plannedChanges(stack);
        assert.deepEqual(ofKind(changes, "SecretPatch"), Array(4).fill("update"));
        assert.deepEqual(
          changes.filter((change) => !/ (LocallySignedCert|SecretPatch) /.test(change)),
          [],
        );
      });
    }

    it("is destroyed without refusing a pod, and leaves the CRDs", async () => {
      const { refusals, injected, total } = await mesh.admittingDuring(sandbox(), () =>
        stack.destroy("--skip-preview"),
      );
      assert.deepEqual(refusals, []);
      assert.ok(injected > 0 && injected < total);
      assert.equal(await sandbox().api.get(mesh.PATHS.namespace), undefined);
      assert.ok(await sandbox().api.get(CRD));
    });

    if (takesValues) {
      it("comes up again as dev, elsewhere, over the CRDs that were left, and can take them away", async () => {
        const { uid } = (await sandbox().api.get(CRD)).metadata;
        const settings = withCharts(charts);
        settings.controlPlane.retainCrds = false;
        const dev = await repoStack(sandbox(), "dev", { ...settings, namespace: "mesh", trustDomain: "example.test" });
        await dev.up("--skip-preview");
        assert.equal((await sandbox().api.get(CRD)).metadata.uid, uid);
        await mesh.untilInjecting(sandbox());
        if (charts === REAL_CHARTS) await checks.take({ namespace: "mesh" });
        await dev.destroy("--skip-preview");
        assert.equal(await sandbox().api.get(CRD), undefined);
      });
    }

    if (chartsOf === realCharts) checks.verdict();
  });
}
