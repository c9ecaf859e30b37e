/** What a restart would do with each stale workload, from one listing of each kind. */
import type { Manifest, ObjectRef } from "../core/kubernetes/manifest";
import { specOf } from "../core/kubernetes/replicas";
import { type Method, methodOf, obstacleOf, replacesPods } from "../core/kubernetes/rollout";
import { asksForProxy, type Injection } from "../core/linkerd/injection";
import { meshedPodOf, type Staleness, type StaleWorkload } from "../core/rotation/staleness";
import type { Readable } from "./reading";

export interface Plan {
  readonly workload: StaleWorkload;
  /** `none` is for what only its owner can restart. */
  readonly how: Method["how"] | "none";
  readonly note?: string;
  /** What would hold it, as it was listed. */
  readonly obstacle?: string;
}

const END_OF_TIME = new Date("9999-12-31");

export function refOf({ apiVersion, kind, name, namespace }: StaleWorkload): ObjectRef {
  return { apiVersion, kind, metadata: { name, namespace } };
}

export async function plansFor(
  cluster: Readable,
  workloads: readonly StaleWorkload[],
  staleness: Staleness,
  injection: Injection,
): Promise<Plan[]> {
  const keyOf = ({ apiVersion, kind, metadata }: ObjectRef): string =>
    `${apiVersion} ${kind} ${metadata.namespace} ${metadata.name}`;
  const wanted = new Map(workloads.map((workload) => [keyOf(refOf(workload)), workload]));
  const plans = new Map<StaleWorkload, Plan>();
  const kinds = new Map(workloads.filter(replacesPods).map(({ kind, apiVersion }) => [kind, apiVersion]));
  for (const [kind, apiVersion] of kinds) {
    for await (const controller of cluster.each(apiVersion, kind)) {
      const workload = wanted.get(keyOf(controller));
      if (!workload) continue;
      const note = templateFault(controller, staleness, injection);
      const plan = note
        ? ({ how: "none", note } as const)
        : { ...methodOf(controller), obstacle: obstacleOf(controller) };
      plans.set(workload, { workload, ...plan });
    }
  }
  return workloads.map((workload) => plans.get(workload) ?? { workload, how: "none", note: adviceFor(workload) });
}

function adviceFor(workload: StaleWorkload): string {
  if (workload.kind === "Pod") return "nothing would make it again: its owner must recreate it";
  if (workload.kind === "Job") return "it must run to its end; later runs start afresh";
  return replacesPods(workload)
    ? `its ${workload.kind} has gone: delete its pods`
    : "restart it through its own controller";
}

/** Why its new pods would be no better. A rollout does not stop for that. */
function templateFault(controller: Manifest, staleness: Staleness, injection: Injection): string | undefined {
  const { template } = specOf(controller);
  // An Argo Rollout may borrow a Deployment's.
  if (!template?.spec) return undefined;
  const metadata = { ...template.metadata, name: "", namespace: controller.metadata.namespace };
  const meshed = meshedPodOf(
    { apiVersion: "v1", kind: "Pod", metadata, spec: template.spec },
    staleness.standard.namespace,
  );
  if (!meshed) {
    const fix = "set linkerd.io/inject again, or restart it by hand to take it out of the mesh";
    return asksForProxy(metadata, injection) ? undefined : `its new pods would get no proxy: ${fix}`;
  }
  // Its age says nothing, since it is not made yet.
  const isStale = staleness.reasonsOf({ ...meshed, created: END_OF_TIME }).length > 0;
  return isStale ? "its template holds the proxy: inject it again, or update the chart that it comes from" : undefined;
}
