/** What an access policy asks of a cluster. */
import { setTimeout as sleep } from "node:timers/promises";
import type { PodLike } from "../core/access/pods";
import type { Manifest } from "../core/kubernetes/manifest";
import { objectsAt } from "../core/overlay/paths";
import { SECOND } from "../core/time";
import type { ClusterReader } from "./cluster";

const PATIENCE = 10 * SECOND;

/** A namespace's pods, and those that its workloads are about to make. */
export async function podsIn(cluster: ClusterReader, namespace: string): Promise<PodLike[]> {
  const [pods, ...workloads] = await Promise.all([
    cluster.list("v1", "Pod", { namespace }),
    ...["Deployment", "StatefulSet", "DaemonSet"].map((kind) => cluster.list("apps/v1", kind, { namespace })),
  ]);
  return [...pods, ...(objectsAt(workloads, ["spec", "template"]) as unknown as PodLike[])];
}

/** A route counts only once Linkerd's policy controller has accepted it. False if that does not happen soon. */
export async function areAccepted(cluster: ClusterReader, routes: readonly Manifest[]): Promise<boolean> {
  const isAccepted = async (route: Manifest): Promise<boolean> =>
    objectsAt(await cluster.getNow(route), ["status", "parents", "conditions"]).some(
      ({ type, status }) => type === "Accepted" && status === "True",
    );
  for (const deadline = Date.now() + PATIENCE; Date.now() < deadline; await sleep(SECOND / 5))
    if ((await Promise.all(routes.map(isAccepted))).every(Boolean)) return true;
  return false;
}
