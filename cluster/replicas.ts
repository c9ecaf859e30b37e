/** One workload's controller and pods, at one time. */
import type { Manifest } from "../core/kubernetes/manifest";
import { isAvailable, isReady } from "../core/kubernetes/replicas";
import { type Lost, podSelectorOf } from "../core/kubernetes/rollout";
import { type StaleWorkload, topOf } from "../core/rotation/staleness";
import { MINUTE } from "../core/time";
import { ClusterError } from "./cluster";
import type { Readable } from "./reading";
import { refOf } from "./restart-method";

export interface Replicas {
  readonly controller: Manifest;
  /** Those on working nodes, also if they are ending. */
  readonly pods: Manifest[];
  readonly available: Manifest[];
  /** Those on a node that no longer answers. */
  readonly stranded: Manifest[];
  readonly lost: Lost;
}

/** A kubelet that works has ended a pod by this long after its deadline. */
const OVERDUE = MINUTE;

/** When a pod's grace period is over; NaN for one that is not ending. */
export function deadlineOf({ metadata }: Manifest): number {
  return Date.parse(String(metadata.deletionTimestamp));
}

export function isEnding({ metadata }: Manifest): boolean {
  return !!metadata.deletionTimestamp;
}

/** Undefined once the controller has gone. */
export async function readReplicas(cluster: Readable, workload: StaleWorkload): Promise<Replicas | undefined> {
  const controller = await cluster.getNow(refOf(workload));
  if (!controller) return undefined;
  const [pods, stranded]: [Manifest[], Manifest[]] = [[], []];
  for await (const pod of cluster.pods({ namespace: workload.namespace, labelSelector: podSelectorOf(controller) })) {
    const { kind, name } = topOf(pod);
    if (kind === workload.kind && name === workload.name)
      ((await isStranded(cluster, pod)) ? stranded : pods).push(pod);
  }
  const available = pods.filter((pod) => !isEnding(pod) && isAvailable(pod, controller, cluster.now()));
  const ending = stranded.filter(isEnding).length;
  return { controller, pods, available, stranded, lost: { running: stranded.length - ending, ending } };
}

/** Only a pod that shows a sign of it costs a look at its node. An account that may not look goes by the time. */
async function isStranded(cluster: Readable, pod: Manifest): Promise<boolean> {
  const { nodeName: name } = pod.spec as { nodeName?: string };
  const late = +cluster.now() - deadlineOf(pod);
  if (!name || (isEnding(pod) ? late < 0 : isReady(pod))) return false;
  if (late > OVERDUE) return true;
  try {
    const node = await cluster.getNow({ apiVersion: "v1", kind: "Node", metadata: { name } });
    return !node || !isReady(node);
  } catch (error) {
    if (error instanceof ClusterError) return false;
    throw error;
  }
}
