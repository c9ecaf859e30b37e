import { KUBE_SYSTEM } from "../../core/linkerd/names";
import { violation } from "../finding";
import type { Rule } from "../rule";
import { namesOf } from "../stack/objects";

const FIX =
  "Use a NamespacePatch. If it is deployed already, first take it out of the state with `pulumi state delete`.";
const EXPORT_FIX =
  "Annotate it with kustomize.toolkit.fluxcd.io/prune: disabled and kustomize.toolkit.fluxcd.io/ssa: merge.";

export const systemNamespaceNotOwned: Rule = {
  name: "system-namespace-not-owned",
  description: "A stack must patch kube-system, and never own it.",
  *check(install) {
    for (const { resource, via } of install.namespaceObject(KUBE_SYSTEM)?.owners ?? []) {
      yield* violation(
        { urn: resource.urn, ...namesOf({ kind: "Namespace", name: KUBE_SYSTEM, namespace: undefined }) },
        `is owned by ${via ?? `"${resource.name}"`}, so removing that would try to delete it. ${via ? EXPORT_FIX : FIX}`,
      );
    }
  },
};
