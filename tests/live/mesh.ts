/** The prod stack on the live cluster, and what its tests do to it. */
import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";
import * as YAML from "yaml";
import { mergeValues } from "../../core/linkerd/values/tree";
import { repoStack } from "../e2e/support";
import { REAL_CHARTS } from "../e2e/support/charts";
import { openLiveCluster } from "./cluster";
import { NAMESPACE, Traffic } from "./traffic";

const { LIVE_KUBECONFIG, LIVE_VALUES } = process.env;
/** A kubelet refreshes a pod's mounts every 60 to 90 seconds. */
export const PROPAGATION_SECONDS = 100;
export const VALUES = { disableHeartBeat: true, ...YAML.parse(LIVE_VALUES ?? "") };
const REPLICAS = 2;
/** A call is lost if it is sent just as the server closes the connection: when it ends, or has found it idle. */
export const AT_CLOSE = /failed to call webhook: .*(EOF|connection reset by peer|use of closed network connection)$/m;
const ON_ONE_NODE = { controllerReplicas: REPLICAS, enablePodAntiAffinity: false };
const MOST_ADMISSIONS = 2000;
export const propagation = () => sleep((PROPAGATION_SECONDS + 2) * 1000);

/** Gives the enclosing `describe` a stack that is not deployed yet. Set `cleanUp` for what must go after it. */
export function useLiveMesh(suite, values = ON_ONE_NODE) {
  suite.timeout(30 * 60_000).bail(true);
  const controlPlane = (more = {}) => ({
    charts: REAL_CHARTS.charts,
    values: mergeValues({ ...values, ...VALUES }, more),
  });
  const live = { assertUndisturbed, controlPlane, update, updateAsAdvised };
  let cluster, stack, traffic;

  before(async function () {
    if (!LIVE_KUBECONFIG || !REAL_CHARTS) this.skip();
    this.timeout(0);
    cluster = await openLiveCluster(LIVE_KUBECONFIG);
    traffic = new Traffic(cluster);
    stack = await repoStack(cluster, "prod", {
      kubeContext: cluster.context,
      linkerdVersion: REAL_CHARTS.linkerdVersion,
      propagationSeconds: PROPAGATION_SECONDS,
      controlPlane: controlPlane(),
    });
    Object.assign(live, { cluster, stack, traffic });
  });

  after(async () => {
    try {
      await cluster?.kubectl(`delete namespace ${NAMESPACE} --ignore-not-found`);
      await stack?.destroy("--skip-preview");
      await live.cleanUp?.();
    } finally {
      await cluster?.stop();
    }
  });

  /** Runs `work` while the client calls the server and objects pass the webhooks. No request may fail. */
  async function assertUndisturbed(work, tolerated = AT_CLOSE) {
    const refusals = [];
    let [admissions, running] = [0, true];
    const admitting = (async () => {
      for (; running && admissions < MOST_ADMISSIONS; admissions++) {
        await Promise.all([traffic.admit().catch(({ message }) => refusals.push(message)), sleep(1500)]);
      }
    })();
    await work().finally(() => ((running = false), admitting));
    const { total, failures } = await traffic.take();
    console.log(
      `      ${failures.length} of ${total} requests and ${refusals.length} of ${admissions} admissions failed`,
    );
    assert.deepEqual([...failures, ...refusals.filter((message) => !tolerated.test(message))], []);
    assert.ok(refusals.length <= REPLICAS, refusals.join("\n"));
  }

  async function update(config) {
    stack.configure(config);
    await stack.up("--skip-preview");
    await traffic.settled("linkerd");
  }

  /** The step must be refused, and then pass once the refusal's own commands have run. */
  async function updateAsAdvised(config) {
    stack.configure(config);
    const { output } = await stack.pulumi("preview");
    for (const command of new Set(output.match(/(?<=kubectl )-n .*/g) ?? assert.fail(output))) {
      await cluster.kubectl(command);
      await traffic.settled(command.split(" ")[1]);
    }
    await update(config);
  }

  return live;
}
