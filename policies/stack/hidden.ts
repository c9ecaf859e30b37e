/** Parts of a stack that no rule can see into. */
import type { PolicyResource } from "@pulumi/policy";
import { isTlsResource } from "../certificates/planned";
import { type Finding, unchecked } from "../finding";
import type { Omitted } from "../charts/use";
import type { Graph } from "./graph";
import { type Resource, subjectOf } from "./resources";
import { at, isKnown, listAt, snapshot, UNKNOWN } from "./unknown";

/** Which of a Release's values a preview may have left out, going by what they are made from. */
export function omittedFrom(release: Resource, graph: Graph): Omitted {
  const isPending = ({ props }: PolicyResource): boolean =>
    Object.keys(props).length === 0 || !isKnown(snapshot(props));
  const pending = graph.sourcesOf(release.urn).filter(isPending);
  if (pending.length === 0) return "none";
  return pending.every(isTlsResource) ? "certificates" : "any";
}

/** A chart shows a policy no inputs, so only its own name and its parents' types can tell that it is Linkerd's. */
export function unrenderedCharts(graph: Graph): PolicyResource[] {
  return graph.unrendered().filter(({ urn }) => /linkerd/i.test(urn.split("::").slice(2).join()));
}

export function* hiddenParts(exports: Iterable<Resource>, graph: Graph): Iterable<Finding> {
  for (const resource of exports) {
    const { manifests } = resource.props;
    const identities = listAt(manifests).map((object) => [at(object, "kind"), at(object, "metadata", "name")]);
    if (manifests === UNKNOWN || !isKnown(identities)) {
      yield unchecked(subjectOf(resource), "has manifests that are not known yet.");
    }
  }
  for (const chart of unrenderedCharts(graph)) {
    const reason = "shows no objects, as happens while one of its inputs is unknown. Give it only known values.";
    yield unchecked(subjectOf(chart), reason);
  }
}
