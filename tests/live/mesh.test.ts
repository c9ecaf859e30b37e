import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";
import * as YAML from "yaml";
import { eventually, PACKS, repoStack } from "../e2e/support";
import { REAL_CHARTS } from "../e2e/support/charts";
import { certificatesOf, moveEnd } from "../e2e/support/mesh";
import { ADDED, FINISHED, SIGNING } from "../e2e/support/rotation";
import { openLiveCluster } from "./cluster";
import { NAMESPACE, Traffic } from "./traffic";

const { LIVE_KUBECONFIG, LIVE_VALUES, LINKERD_CLI } = process.env;
/** A kubelet refreshes a pod's mounts every 60 to 90 seconds. */
const PROPAGATION_SECONDS = 100;
const REPLICAS = 2;
/** Linkerd's webhook servers stop at once on SIGTERM, while the API server may still send them a call. */
const DROPPED = /failed to call webhook: .*(EOF|connection reset by peer|connection refused)$/m;
const MOST_ADMISSIONS = 2000;
const propagation = () => sleep((PROPAGATION_SECONDS + 2) * 1000);

describe("a mesh under traffic (needs LIVE_KUBECONFIG and LINKERD_CHARTS)", function () {
  this.timeout(30 * 60_000);
  this.bail(true);
  let cluster, stack, traffic;

  before(async function () {
    if (!LIVE_KUBECONFIG || !REAL_CHARTS) this.skip();
    this.timeout(0);
    cluster = await openLiveCluster(LIVE_KUBECONFIG);
    traffic = new Traffic(cluster);
    const small = { controllerReplicas: REPLICAS, enablePodAntiAffinity: false, disableHeartBeat: true };
    stack = await repoStack(cluster, "prod", {
      kubeContext: cluster.context,
      linkerdVersion: REAL_CHARTS.linkerdVersion,
      propagationSeconds: PROPAGATION_SECONDS,
      controlPlane: { charts: REAL_CHARTS.charts, values: { ...small, ...YAML.parse(LIVE_VALUES ?? "") } },
    });
  });

  after(async () => {
    try {
      await cluster?.kubectl(`delete namespace ${NAMESPACE} --ignore-not-found`);
      await stack?.destroy("--skip-preview");
    } finally {
      await cluster?.stop();
    }
  });

  /**
   * Runs `work` while the client calls the server and objects pass the webhooks. No request may fail, and an
   * admission only as a control-plane pod ends, in one of its `rollouts`.
   */
  async function assertUndisturbed(rollouts, work) {
    const refusals = [];
    let [admissions, running] = [0, true];
    const admitting = (async () => {
      for (; running && admissions < MOST_ADMISSIONS; admissions++) {
        await Promise.all([traffic.admit().catch(({ message }) => refusals.push(message)), sleep(1500)]);
      }
    })();
    await work().finally(() => ((running = false), admitting));
    const { total, failures } = await traffic.take();
    const dropped = refusals.filter((message) => DROPPED.test(message));
    console.log(
      `      ${failures.length} of ${total} requests and ${refusals.length} of ${admissions} admissions failed`,
    );
    assert.deepEqual({ failures, refusals }, { failures: [], refusals: dropped });
    assert.ok(dropped.length <= rollouts * REPLICAS, dropped.join("\n"));
  }

  async function rotate(roots) {
    stack.configure({ trustAnchors: roots, webhookAuthorities: roots });
    await stack.up("--skip-preview");
    await traffic.settled("linkerd");
  }

  /** The step must be refused, and then pass once the refusal's own commands have run. */
  async function rotateAsAdvised(roots) {
    await propagation();
    stack.configure({ trustAnchors: roots, webhookAuthorities: roots });
    const { output } = await stack.pulumi("preview");
    for (const command of new Set(output.match(/(?<=kubectl )-n .*/g) ?? assert.fail(output))) {
      await cluster.kubectl(command);
      await traffic.settled(command.split(" ")[1]);
    }
    await rotate(roots);
  }

  it("comes up, and lets only a meshed client in", async () => {
    await stack.up(...PACKS);
    await traffic.start();
    assert.match(await traffic.unmeshedAnswer(), /403/);
    assert.deepEqual((await traffic.take()).failures, []);
  });

  it("is a cluster that this suite would now refuse", () =>
    assert.rejects(openLiveCluster(LIVE_KUBECONFIG), /names a cluster that has Linkerd/));

  it("fails no request through a renewal", () =>
    assertUndisturbed(0, async () => {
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
    assertUndisturbed(3, async () => {
      const before = await stack.outputs();
      await rotate(ADDED);
      await rotateAsAdvised(SIGNING);
      await rotateAsAdvised(FINISHED);
      await propagation();
      await traffic.restart("server", "client");
      const after = await stack.outputs();
      for (const bundle of ["trustAnchorsPem", "webhookCaBundlePem"])
        assert.ok(!after[bundle].includes(before[bundle]));
    }));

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
