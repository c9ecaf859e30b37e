/** How a controller's pods are made anew, and when they must be left alone. */
import { later, rfc3339, SECOND } from "../time";
import type { Manifest } from "./manifest";
import { desiredPods, specOf, troubleOf } from "./replicas";
import { requirements } from "./selectors";

export const ARGO_ROLLOUT = { apiVersion: "argoproj.io/v1alpha1", kind: "Rollout" } as const;
/** The one that `kubectl rollout restart` writes. */
export const RESTART_ANNOTATION = "kubectl.kubernetes.io/restartedAt";
/** Flux takes back what a manager named `kubectl…` wrote, which would roll the pods again. */
export const RESTART_MANAGER = "meshwright";

const REPLACING = [
  ...["Deployment", "StatefulSet", "DaemonSet", "ReplicaSet"].map((kind) => `apps/v1 ${kind}`),
  "v1 ReplicationController",
  `${ARGO_ROLLOUT.apiVersion} ${ARGO_ROLLOUT.kind}`,
];

export interface Method {
  /** `rollout` asks the controller. `evict` is for one that would replace no pod by itself. */
  readonly how: "rollout" | "evict";
  readonly note?: string;
}

/** How many of its pods are on a node that no longer answers. */
export interface Lost {
  readonly running: number;
  readonly ending: number;
}

interface ControllerStatus {
  /** Argo gives it as text. */
  observedGeneration?: number | string;
  replicas?: number;
  updatedReplicas?: number;
  updatedNumberScheduled?: number;
  availableReplicas?: number;
  readyReplicas?: number;
  numberAvailable?: number;
  /** Argo's. */
  phase?: string;
}

const NONE_LOST: Lost = { running: 0, ending: 0 };

export function replacesPods({ apiVersion, kind }: Pick<Manifest, "apiVersion" | "kind">): boolean {
  return REPLACING.includes(`${apiVersion} ${kind}`);
}

export function methodOf(controller: Manifest, lost = NONE_LOST): Method {
  const { kind } = controller;
  const { strategy, updateStrategy } = specOf(controller);
  const isLone =
    desiredPods(controller) === 1 && ["StatefulSet", "ReplicaSet", "ReplicationController", "Rollout"].includes(kind);
  const note =
    strategy?.type === "Recreate"
      ? "all its pods are down meanwhile"
      : isLone
        ? "its one pod is down meanwhile"
        : undefined;
  // A pod below a partition comes back as the revision that it was.
  const isManual = updateStrategy?.type === "OnDelete" || !!updateStrategy?.rollingUpdate?.partition;
  const evicts = isBare(controller) || isManual || (isJammed(controller, lost) && !surgeOf(controller));
  return { how: evicts ? "evict" : "rollout", note };
}

/** Why a restart now could take it down, or ship a change that its owner holds back. */
export function obstacleOf(controller: Manifest, lost = NONE_LOST): string | undefined {
  const { kind, metadata } = controller;
  const [{ paused, strategy }, status] = [specOf(controller), (controller.status ?? {}) as ControllerStatus];
  const desired = desiredPods(controller);
  if (paused || status.phase === "Paused") return "it is paused. Resume it";
  // These wait for a pod to end before they start the next, and a dead node never says that it has.
  const waits =
    kind === "StatefulSet" || strategy?.type === "Recreate" || (isJammed(controller, lost) && surgeOf(controller));
  if (waits && lost.running + lost.ending > 0)
    return "it would wait for a pod on a node that does not answer. Repair or remove the node";

  // Only a DaemonSet does not replace a pod that is ending.
  const excused = lost.running + (kind === "DaemonSet" ? lost.ending : 0);
  const available = status.numberAvailable ?? status.availableReplicas ?? status.readyReplicas ?? 0;
  const updated = isBare(controller) ? desired : (status.updatedNumberScheduled ?? status.updatedReplicas ?? 0);
  const trouble = troubleOf(controller);
  const state = (amount: number, what: string): string =>
    `${amount} of ${desired} ${what}${trouble ? `; ${trouble}` : ""}`;
  const isBehind = Number(status.observedGeneration) < Number(metadata.generation);
  const hasOldPods = kind === "Deployment" && (status.replicas ?? 0) > updated;
  if (isBehind || hasOldPods || updated + excused < desired || status.phase === "Progressing")
    return `it is in the middle of a rollout (${state(updated, "updated")}). Finish that, or undo it`;
  if (available + excused < desired || status.phase === "Degraded")
    return `it was not healthy to begin with (${state(available, "ready")}). Repair it, or restart it by hand`;
  return undefined;
}

/** What to merge into its spec. */
export function restartFields({ kind }: Manifest, now: Date): object {
  // Argo replaces the pods from before that time, and a pod's own is cut to the second.
  if (kind === ARGO_ROLLOUT.kind) return { restartAt: rfc3339(later(now, SECOND)) };
  return { template: { metadata: { annotations: { [RESTART_ANNOTATION]: now.toISOString() } } } };
}

/** It selects at least the controller's own pods. */
export function podSelectorOf(controller: Manifest): string {
  const { selector } = specOf(controller);
  const isPlain = controller.kind === "ReplicationController";
  return requirements(isPlain ? { matchLabels: selector as Record<string, string> } : selector)
    .flatMap(({ key, operator, values = [] }) => (operator === "In" ? `${key} in (${values.join()})` : []))
    .join();
}

function isBare({ kind }: Manifest): boolean {
  return kind === "ReplicaSet" || kind === "ReplicationController";
}

/** A DaemonSet counts its pods on dead nodes against its allowance, and at that limit replaces no other. */
function isJammed(controller: Manifest, { running, ending }: Lost): boolean {
  const { maxUnavailable = 1 } = specOf(controller).updateStrategy?.rollingUpdate ?? {};
  const allowance = surgeOf(controller) || Math.max(1, scaled(maxUnavailable, controller));
  return controller.kind === "DaemonSet" && running + ending >= allowance;
}

function surgeOf(controller: Manifest): number {
  return scaled(specOf(controller).updateStrategy?.rollingUpdate?.maxSurge ?? 0, controller);
}

function scaled(amount: number | string, controller: Manifest): number {
  return typeof amount === "number" ? amount : Math.ceil((parseInt(amount) * desiredPods(controller)) / 100);
}
