/** Restarting what is stale in one cluster, a few workloads at a time. */
import { setTimeout as sleep } from "node:timers/promises";
import { ClusterError } from "../cluster/cluster";
import { inspect } from "../cluster/inspect";
import type { LiveCluster } from "../cluster/live";
import { Reading } from "../cluster/reading";
import { type Outcome, Restart } from "../cluster/restart";
import { type Plan, plansFor } from "../cluster/restart-method";
import { startFaults } from "../cluster/serving";
import type { Sight } from "../core/linkerd/sight";
import { count } from "../core/problems";
import { type Reason, Staleness, type StaleWorkload } from "../core/rotation/staleness";
import { describeDuration, SECOND } from "../core/time";
import { progress } from "./output";

export interface RestartSettings {
  readonly namespace?: string;
  readonly trialNamespace?: string;
  readonly propagationSeconds: number;
  readonly parallel: number;
  readonly readySeconds: number;
  /** Without it, nothing is changed. */
  readonly yes?: boolean;
  /** Default: all of them. */
  readonly reasons?: readonly Reason[];
}

export interface Restarted extends Omit<StaleWorkload, "pods" | "apiVersion"> {
  readonly pods: number;
  readonly method: Plan["how"];
  /** `pending` for one that has not been tried, and `cannot` for one that only its owner can restart. */
  readonly result: Outcome["result"] | "pending" | "cannot";
  readonly note?: string;
  /** The names that a rotation's blockers have for its pods. */
  readonly blocksAs: string[];
}

export interface Restarts {
  readonly workloads: Restarted[];
  /** Why it went no further. */
  readonly stopped?: string;
}

/** A roll of the control plane can drop a call. */
const INJECTOR_TRIES = 3;

export async function restartStale(cluster: LiveCluster, title: string, settings: RestartSettings): Promise<Restarts> {
  const say = (message: string): void => progress(`${title}: ${message}`);
  const { sight, staleness, stale } = await settled(cluster, settings, say);
  const plans = await plansFor(cluster, stale, staleness, sight.injection);
  const outcomes = new Map<StaleWorkload, Outcome>();
  const halt = new AbortController();
  const around = { cluster, staleness, timeoutSeconds: settings.readySeconds, signal: halt.signal };
  const due = settings.yes ? plans.filter(({ how }) => how !== "none").map(({ workload }) => workload) : [];

  async function work(queue: StaleWorkload[]): Promise<void> {
    for (let workload; !halt.signal.aborted && (workload = queue.shift());) {
      const name = nameOf(workload);
      const faults = await lastingFaults(cluster, sight, settings, workload);
      if (faults.length > 0) halt.abort(`${faults.join(" ")} No further pod is replaced: repair that first`);
      if (halt.signal.aborted) return;

      say(`restarting ${name} (${count(workload.pods.length, "pod")})`);
      const outcome = await new Restart(workload, around)
        .run()
        .catch((error: unknown): Outcome => ({ result: "held", note: causeOf(error) }));
      outcomes.set(workload, outcome);
      say(`[${outcomes.size}/${due.length}] ${name} ${outcome.result}${outcome.note ? `: ${outcome.note}` : ""}`);
      if (outcome.result === "failed") halt.abort(`${name} failed: ${outcome.note}`);
    }
  }

  // The control plane goes first and alone, since every other new pod needs it.
  await work(due.filter(({ namespace }) => namespace === sight.namespace));
  const others = due.filter(({ namespace }) => namespace !== sight.namespace);
  const workers = await Promise.allSettled(Array.from({ length: settings.parallel }, () => work(others)));
  for (const worker of workers) if (worker.status === "rejected") throw worker.reason;

  const workloads = plans.map((plan) => resultOf(plan, outcomes.get(plan.workload)));
  return { workloads, stopped: halt.signal.reason as string | undefined };
}

export function nameOf({ kind, namespace, name }: Pick<StaleWorkload, "kind" | "namespace" | "name">): string {
  return `${kind}/${namespace}/${name}`;
}

function resultOf({ workload, how, note, obstacle }: Plan, outcome: Outcome | undefined): Restarted {
  const { kind, namespace, name, reasons, pods } = workload;
  const result = how === "none" ? "cannot" : obstacle ? "held" : "pending";
  const blocksAs = [...new Set(pods.map((pod) => nameOf(pod.workload)))];
  const listed = { kind, namespace, name, reasons, pods: pods.length, method: how, blocksAs };
  return { ...listed, ...(outcome ?? { result, note: obstacle ?? note }) };
}

/** What is stale, once a restart would help. A listing does not wait for that. */
async function settled(
  cluster: LiveCluster,
  settings: RestartSettings,
  say: (message: string) => void,
): Promise<{ sight: Sight; staleness: Staleness; stale: StaleWorkload[] }> {
  for (;;) {
    const reading = new Reading(cluster.afresh());
    const sight = await inspect(reading, settings);
    if (reading.unread.size > 0) throw new ClusterError([...reading.unread][0]);
    const staleness = new Staleness(sight, settings.reasons);
    const stale = staleness.workloadsOf(sight.pods);
    const from = settings.yes && stale.length > 0 ? staleness.notBefore(stale) : undefined;
    if (!from) return { sight, staleness, stale };
    say(`waiting ${describeDuration(+from - +sight.now)}, until the control plane has seen the last change`);
    await sleep(+from - +sight.now + SECOND);
  }
}

async function lastingFaults(
  cluster: LiveCluster,
  sight: Sight,
  { trialNamespace }: RestartSettings,
  { namespace }: StaleWorkload,
): Promise<string[]> {
  for (let tries = 1; ; tries++) {
    const faults = await startFaults(cluster, sight, trialNamespace, namespace);
    if (faults.length === 0 || tries === INJECTOR_TRIES) return faults;
    await sleep(SECOND);
  }
}

function causeOf(error: unknown): string {
  if (error instanceof ClusterError) return error.message;
  throw error;
}
