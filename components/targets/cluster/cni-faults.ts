/** While the provider waits for the CNI plugin, it shows neither an init container's message nor a probe's. */
import { setTimeout as sleep } from "node:timers/promises";
import type * as k8s from "@pulumi/kubernetes";
import * as pulumi from "@pulumi/pulumi";
import { pluginFaults } from "../../../core/linkerd/cni-plugin";
import { SECOND } from "../../../core/time";
import { ifSeen } from "../../../guards/guard";
import type { Scope } from "../../scope/scope";

/** An hour's worth. A chart that fails is never ready, and an inline program's process outlives its update. */
const MOST_LOOKS = 360;

/** Warns once of each fault, until the chart is ready. */
export async function reportPluginFaults(scope: Scope, namespace: string, chart: k8s.helm.v4.Chart): Promise<void> {
  let isWaiting = true;
  chart.resources.apply(() => (isWaiting = false));
  const reported = new Set<string>();
  for (let look = 0; look < MOST_LOOKS; look++) {
    await sleep(10 * SECOND, undefined, { ref: false });
    if (!isWaiting) return;
    const cluster = await scope.cluster();
    const lists = ["Pod", "Event"].map(
      async (kind) => (cluster && (await ifSeen(cluster.list("v1", kind, { namespace })))) ?? [],
    );
    const [pods, events] = await Promise.all(lists);
    for (const fault of pluginFaults(pods!, events!)) {
      // A warning on the chart would wait until the chart is ready.
      if (!reported.has(fault)) await pulumi.log.warn(fault);
      reported.add(fault);
    }
  }
}
