/** What a controller promises of its pods, and how they stand. */
import { SECOND } from "../time";
import type { Manifest, ObjectMeta } from "./manifest";
import type { LabelSelector } from "./selectors";

interface ControllerSpec {
  replicas?: number;
  minReadySeconds?: number;
  paused?: boolean;
  selector?: LabelSelector;
  template?: { metadata?: Partial<ObjectMeta>; spec?: object };
  /** A Deployment's. */
  strategy?: Strategy;
  /** A StatefulSet's or a DaemonSet's. */
  updateStrategy?: Strategy;
}

interface Strategy {
  type?: string;
  rollingUpdate?: { maxSurge?: number | string; maxUnavailable?: number | string; partition?: number };
}

interface Condition {
  type: string;
  status: string;
  message?: string;
  lastTransitionTime?: string;
}

interface PodStatus {
  conditions?: Condition[];
  containerStatuses?: ContainerStatus[];
  initContainerStatuses?: ContainerStatus[];
}

type ContainerStatus = { name: string; state?: { waiting?: { reason?: string } } };

export function specOf(controller: Manifest): ControllerSpec {
  return controller.spec as ControllerSpec;
}

/** None for a controller that has gone. */
export function desiredPods(controller: Manifest | undefined): number {
  if (!controller || controller.metadata.deletionTimestamp) return 0;
  const scheduled = (controller.status as { desiredNumberScheduled?: number } | undefined)?.desiredNumberScheduled;
  return scheduled ?? specOf(controller).replicas ?? 1;
}

function conditionsOf(object: Manifest): Condition[] {
  return (object.status as PodStatus | undefined)?.conditions ?? [];
}

/** Of a pod or a node. */
export function isReady(object: Manifest): boolean {
  return conditionsOf(object).some(({ type, status }) => type === "Ready" && status === "True");
}

/** Ready, and for as long as its controller asks. */
export function isAvailable(pod: Manifest, controller: Manifest | undefined, now: Date): boolean {
  const ready = conditionsOf(pod).find(({ type, status }) => type === "Ready" && status === "True");
  const seconds = (controller && specOf(controller).minReadySeconds) ?? 0;
  return !!ready && (seconds === 0 || Date.parse(ready.lastTransitionTime ?? "") + seconds * SECOND <= +now);
}

/** Kubernetes' own reason that a pod is not ready, a controller cannot make one, or an APIService is not available. */
export function troubleOf(object: Manifest): string | undefined {
  const { initContainerStatuses = [], containerStatuses = [] } = (object.status ?? {}) as PodStatus;
  const waiting = [...initContainerStatuses, ...containerStatuses].find(({ state }) => state?.waiting?.reason);
  if (waiting) return `${waiting.name}: ${waiting.state!.waiting!.reason}`;
  const isBad = ({ type, status }: Condition): boolean => status === (type === "ReplicaFailure" ? "True" : "False");
  return conditionsOf(object).find((condition) => isBad(condition) && condition.message)?.message;
}
