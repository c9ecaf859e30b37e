/** Making a workload's pods anew, through its own controller. This only asks for a rollout, and watches it. */
import { setTimeout as sleep } from "node:timers/promises";
import type { Manifest } from "../core/kubernetes/manifest";
import { desiredPods, specOf, troubleOf } from "../core/kubernetes/replicas";
import { methodOf, obstacleOf, RESTART_MANAGER, restartFields } from "../core/kubernetes/rollout";
import { meshedPodOf, type Reason, REASONS, type Staleness, type StaleWorkload } from "../core/rotation/staleness";
import { SECOND } from "../core/time";
import type { LiveCluster } from "./live";
import { deadlineOf, isEnding, readReplicas, type Replicas } from "./replicas";

/** `held` leaves the workload as healthy as it was. `failed` says that a new pod is no good. */
export interface Outcome {
  readonly result: "restarted" | "held" | "failed";
  readonly note?: string;
}

export interface Restarting {
  readonly cluster: LiveCluster;
  readonly staleness: Staleness;
  /** How long it may go without progress. */
  readonly timeoutSeconds: number;
  /** Once it is aborted, no further pod is evicted. */
  readonly signal: AbortSignal;
}

const POLL = SECOND;
const MOST_CONFLICTS = 5;
const GONE: Outcome = { result: "restarted", note: "it has gone" };

const uidOf = ({ metadata }: Manifest): unknown => metadata.uid;
const held = (note: string): Outcome => ({ result: "held", note });

export class Restart {
  constructor(
    private readonly workload: StaleWorkload,
    private readonly around: Restarting,
  ) {}

  async run(): Promise<Outcome> {
    const { cluster } = this.around;
    for (let conflicts = 0; conflicts < MOST_CONFLICTS; conflicts++) {
      const before = await readReplicas(cluster, this.workload);
      if (!before) return GONE;
      const { controller, pods, lost } = before;
      const stale = pods.filter((pod) => this.faultOf(pod));
      if (stale.every(isEnding)) return this.follow(before, stale);
      const obstacle = obstacleOf(controller, lost);
      if (obstacle) return held(obstacle);
      if (methodOf(controller, lost).how === "evict") return this.follow(before, stale);
      // It is written only if the controller still is as it was judged.
      const isAsked = await cluster.amendSpec(controller, restartFields(controller, cluster.now()), RESTART_MANAGER);
      if (isAsked) return this.follow(before, pods);
    }
    return held("it keeps changing");
  }

  /** Until the pods in `going` have ended, and as many are available as before. */
  private async follow(before: Replicas, going: readonly Manifest[]): Promise<Outcome> {
    const { cluster, signal, timeoutSeconds } = this.around;
    const [old, due] = [new Set([...before.pods, ...before.stranded].map(uidOf)), new Set(going.map(uidOf))];
    const patience = (timeoutSeconds + (specOf(before.controller).minReadySeconds ?? 0)) * SECOND;
    let [furthest, since] = [-Infinity, 0];
    for (; ; await sleep(POLL)) {
      const now = await readReplicas(cluster, this.workload);
      if (!now) return GONE;
      const fresh = now.pods.filter((pod) => !old.has(uidOf(pod)));
      const fault = fresh.map((pod) => this.faultOfNew(pod)).find(Boolean);
      if (fault) return { result: "failed", note: fault };

      const left = now.pods.filter((pod) => due.has(uidOf(pod)));
      const isWhole = now.available.length >= owed(before, now);
      if (isWhole && left.length === 0) return this.ending(now);
      let isBudgeted = false;
      if (isWhole && !left.some(isEnding) && methodOf(now.controller, now.lost).how === "evict") {
        if (signal.aborted) return held("stopped at another workload's failure");
        isBudgeted = !(await cluster.evict(left[0]!));
      }

      const progress = fresh.filter((pod) => now.available.includes(pod)).length - left.length;
      if (progress > furthest) [furthest, since] = [progress, +cluster.now()];
      const deadline = Math.max(since, ...left.filter(isEnding).map(deadlineOf)) + patience;
      if (+cluster.now() > deadline)
        return isBudgeted ? held("a PodDisruptionBudget lets no pod go") : stalled(now, fresh, left, isWhole);
    }
  }

  /** A pod that may still run holds a rotation up. */
  private ending({ stranded }: Replicas): Outcome {
    const stuck = stranded.find((pod) => this.faultOf(pod));
    return stuck ? heldBy(stuck) : { result: "restarted" };
  }

  private faultOf(pod: Manifest): Reason | undefined {
    const { staleness } = this.around;
    const meshed = meshedPodOf(pod, staleness.standard.namespace);
    return meshed ? staleness.reasonsOf(meshed)[0] : "missing";
  }

  private faultOfNew(pod: Manifest): string | undefined {
    const [reason, which] = [this.faultOf(pod), `its new pod ${pod.metadata.name}`];
    if (reason === "missing") return `${which} got no proxy. Check the injector, and linkerd.io/inject`;
    return reason && `${which} has ${REASONS[reason]} again. The injector may lag: try later`;
  }
}

/** How many pods must be available. A DaemonSet cannot make up for one that is lost meanwhile. */
function owed(before: Replicas, { controller, stranded }: Replicas): number {
  const lost = controller.kind === "DaemonSet" ? Math.max(0, stranded.length - before.stranded.length) : 0;
  return Math.min(desiredPods(controller), before.available.length - lost);
}

function heldBy(pod: Manifest): Outcome {
  const { nodeName } = pod.spec as { nodeName?: string };
  return held(`its pod ${pod.metadata.name} does not end. Check its finalizers, and the node ${nodeName}`);
}

/** Only a fault that may lie with the mesh is a failure, since that stops every other workload. */
function stalled(now: Replicas, fresh: readonly Manifest[], left: readonly Manifest[], isWhole: boolean): Outcome {
  const { controller, available, stranded } = now;
  const unready = fresh.find((pod) => !available.includes(pod));
  const stuck = left.find(isEnding) ?? stranded[0];
  if (stuck && !unready) return heldBy(stuck);
  const cause = unready ? `pod ${unready.metadata.name}: ${troubleOf(unready) ?? "not ready"}` : troubleOf(controller);
  const state = [`${available.length} of ${desiredPods(controller)} ready`, cause].filter(Boolean).join("; ");
  if (isWhole && !unready) return held(`its rollout does not move (${state})`);
  return { result: "failed", note: `it did not recover (${state})` };
}
