import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";
import { METRICS } from "../../core/linkerd/alerts";
import { eventually, PACKS } from "../e2e/support";
import { certificatesOf, moveEnd } from "../e2e/support/mesh";
import { meshwright } from "../e2e/support/meshwright";
import { ADDED, FINISHED, SIGNING } from "../e2e/support/rotation";
import { openLiveCluster } from "./cluster";
import { propagation, useLiveMesh } from "./mesh";

const { LIVE_KUBECONFIG, LINKERD_CLI } = process.env;
const inBoth = (roots) => ({ trustAnchors: roots, webhookAuthorities: roots });

describe("a mesh under traffic (needs LIVE_KUBECONFIG and LINKERD_CHARTS)", function () {
  const live = useLiveMesh(this);
  const { assertUndisturbed, update, updateAsAdvised } = live;
  let cluster, stack, traffic;
  before(() => ({ cluster, stack, traffic } = live));

  it("comes up, and lets only a meshed client in", async () => {
    await stack.up(...PACKS);
    await traffic.start();
    assert.match(await traffic.unmeshedAnswer(), /403/);
    assert.deepEqual((await traffic.take()).failures, []);
  });

  it("is a cluster that this suite would now refuse", () =>
    assert.rejects(openLiveCluster(LIVE_KUBECONFIG), /names a cluster that has Linkerd/));

  it("fails no request through a renewal", () =>
    assertUndisturbed(async () => {
      await moveEnd(stack, "LocallySignedCert", 1);
      assert.match((await stack.up("--skip-preview")).output, /4 replaced/);
      await propagation();
      assert.match(
        await cluster.kubectl("-n linkerd get events --field-selector=reason=IssuerUpdated"),
        /IssuerUpdated/,
      );
      // A proxy with a certificate from the new issuer, against one from the old.
      await traffic.restart("client");
    }));

  it("fails no request through a whole rotation of both root sets", () =>
    assertUndisturbed(async () => {
      const before = await stack.outputs();
      await update(inBoth(ADDED));
      for (const step of [SIGNING, FINISHED]) {
        await propagation();
        await updateAsAdvised(inBoth(step));
      }
      await propagation();
      await traffic.restart("server", "client");
      const after = await stack.outputs();
      for (const bundle of ["trustAnchorsPem", "webhookCaBundlePem"])
        assert.ok(!after[bundle].includes(before[bundle]));
    }));

  it("fails no request while one edit and meshwright rotate replace both root sets again", () =>
    assertUndisturbed(async () => {
      const before = await stack.outputs();
      const roots = { authorities: { next: { retire: true }, last: {} }, signer: "last" };
      stack.configure({ ...inBoth(roots), rotation: { automatic: true } });
      let isRunning = true;
      const rotating = meshwright(cluster, "rotate --stack prod --yes", { cwd: stack.dir }).finally(
        () => (isRunning = false),
      );
      for (; isRunning; await sleep(2000)) await traffic.follow();
      const { code, output } = await rotating;
      assert.equal(code, 0, output);
      const after = await stack.outputs();
      for (const bundle of ["trustAnchorsPem", "webhookCaBundlePem"])
        assert.ok(!after[bundle].includes(before[bundle]));
      const status = await meshwright(cluster, "status");
      assert.equal(status.code, 0, status.output);
    }));

  it("has the metrics of its own that the alerts ask for", async () => {
    const valueOf = async (namespace, selector, port, metric) => {
      const { items } = JSON.parse(await cluster.kubectl(`-n ${namespace} get pods -l ${selector} -o json`));
      const text = await cluster.kubectl(
        `get --raw /api/v1/namespaces/${namespace}/pods/${items[0].metadata.name}:${port}/proxy/metrics`,
      );
      return Number(RegExp(`^${metric} (\\S+)`, "m").exec(text)?.[1]);
    };
    const identity = "linkerd.io/control-plane-component=identity";
    const proxyHours = ((await valueOf("linkerd", identity, 4191, METRICS.proxyEnd)) - Date.now() / 1000) / 3600;
    assert.equal(Math.round(proxyHours), 24);
    assert.equal(Math.round((await valueOf("linkerd", identity, 9990, METRICS.issuerLeft)) / 86_400), 365);
  });

  it("then passes linkerd check --proxy (needs LINKERD_CLI)", async function () {
    if (!LINKERD_CLI) this.skip();
    const checks = await cluster.linkerdCheck({ args: ["--proxy"] });
    assert.deepEqual(
      checks.filter(({ result }) => result !== "success"),
      [],
    );
    assert.ok(checks.some(({ category }) => category === "linkerd-data-plane"));
  });

  it("does fail requests when a root is abandoned, until every workload has restarted", async () => {
    const abandon = [certificatesOf((await stack.outputs()).trustAnchorsPem)[0].fingerprint256];
    stack.configure({ trustAnchors: { authorities: { third: {} }, abandon } });
    await stack.up("--skip-preview");
    await traffic.settled("linkerd");
    await traffic.restart("client");
    const { total, failures } = await traffic.take(1);
    console.log(`      ${failures.length} of ${total} requests failed`);
    assert.ok(failures.length > 0);

    await traffic.restart("server");
    await eventually(async () => (await traffic.take()).failures.length === 0, 180_000);
  });
});
