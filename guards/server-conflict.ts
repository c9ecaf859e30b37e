import { podsIn } from "../cluster/access";
import { POLICY_LABEL } from "../core/access/objects";
import { claimOf, collide, type PodLike } from "../core/access/pods";
import { POLICY_GROUP } from "../core/access/settings";
import { describeObject, type Manifest } from "../core/kubernetes/manifest";
import { type Problem, quote, when } from "../core/problems";
import { holderOf } from "../core/state";
import type { Guard } from "./guard";

export const serverConflict: Guard<"server"> = {
  name: "server-conflict",
  refuses: "An `AccessPolicy` for a port that another policy or Server has. Linkerd would follow only the older one.",
  about: "server",
  reads: () => ["namespace", "podSelector", "port"],
  async judge({ server }, evidence) {
    const { namespace } = server.metadata;
    const isForMetrics = evidence.declared("meshedNamespace").length > 0;
    const fix = isForMetrics
      ? "Set it to [], and let that one admit the readers."
      : "Put all callers of a port into one policy.";
    const conflict = (other: Manifest, title: string, pods: readonly PodLike[]): Problem[] => {
      const claim = other.metadata.namespace === namespace && claimOf(other);
      const message = `${isForMetrics ? "needs the port linkerd-admin, which " : ""}belongs to ${title} already, for some of these pods, and Linkerd follows only one Server. ${fix}`;
      return when(claim && collide(claimOf(server)!, claim, pods), isForMetrics ? "metricsReaders" : "port", message);
    };
    const others = evidence.declaredByOthers("server").filter(({ hasSameProvider }) => hasSameProvider);
    const inProgram = (pods: readonly PodLike[]): Problem[] =>
      others.flatMap((one) => conflict(one.server, `the policy ${quote(one.name)}`, pods));
    if (inProgram([]).length > 0) return inProgram([]);

    const [cluster, history] = await Promise.all([evidence.cluster(), evidence.state()]);
    const [servers, pods] = await Promise.all([
      cluster.list(`${POLICY_GROUP}/v1beta1`, "Server", { namespace }),
      podsIn(cluster, namespace!),
    ]);
    // This stack's policies are judged as the program has them now.
    const foreign = servers.filter((live) => !(live.metadata.labels?.[POLICY_LABEL] && holderOf(history, live)));
    return [...inProgram(pods), ...foreign.flatMap((live) => conflict(live, describeObject(live), pods))];
  },
};
