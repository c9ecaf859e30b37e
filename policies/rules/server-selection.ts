import { numberOf, type PodLike, selected } from "../../core/access/pods";
import { type LabelSelector, requirements } from "../../core/kubernetes/selectors";
import { unchecked, violation } from "../finding";
import type { Rule } from "../rule";
import { at, isKnown } from "../stack/unknown";
import { isLinkerds } from "../workloads/objects";

export const serverSelection: Rule = {
  name: "server-selection",
  description: "A Server should select a port of some pod, or it protects nothing.",
  *checkAmong(object, apps) {
    const { kind, spec, isPatch, namespace, id } = object;
    if (kind !== "Server" || isPatch || isLinkerds(object) || !at(spec, "podSelector")) return;
    const neighbours = apps.in(namespace);
    const port = neighbours
      .filter((one) => one.id === id)
      .map((one) => at(one.spec, "port"))
      .findLast(Boolean);
    const selector = at(spec, "podSelector") as LabelSelector;
    // The injector adds the proxy's ports, and labels of its own.
    if (String(port).startsWith("linkerd-")) return;
    const pods = neighbours.flatMap(({ pod }) => (pod ? [pod as PodLike] : []));
    if (!isKnown([selector, port])) return yield unchecked(object, "has a selector or a port that is not known yet.");
    const matchExpressions = requirements(selector).filter(({ key }) => !key.startsWith("linkerd.io/"));
    const matching = selected(pods, { matchExpressions });
    if (matching.some((pod) => numberOf(port, pod) !== undefined)) return;
    const fault =
      matching.length > 0
        ? `has the port ${String(port)}, and none of its pods in this stack has one of that name`
        : "selects no pod of this stack";
    const isLegible = pods.every((pod) =>
      isKnown([at(pod, "metadata", "labels"), at(pod, "spec", "containers", 0, "ports")]),
    );
    if (apps.isWhole(namespace) && isLegible && pods.length > 0)
      yield* violation(object, `${fault}, so their port keeps the default policy. Correct its podSelector or port.`);
    else yield unchecked(object, `${fault}.`);
  },
};
