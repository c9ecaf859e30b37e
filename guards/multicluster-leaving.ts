import { describeObject } from "../core/kubernetes/manifest";
import { LINKS } from "../core/linkerd/extensions";
import { when } from "../core/problems";
import { objectOf } from "../core/state";
import type { Guard } from "./guard";

export const multiclusterLeaving: Guard<"mesh"> = {
  name: "multicluster-leaving",
  refuses: "Switching the multicluster extension off while it has links.",
  about: "mesh",
  async judge({ extensions }, evidence) {
    if (extensions.multicluster.enabled || evidence.component.retains) return [];
    const saved = (await evidence.state()).own.filter(({ lineage }) => lineage.includes("linkerd:index:Multicluster$"));
    const namespace = saved.flatMap(objectOf).find(({ kind }) => kind === "ServiceAccount")?.metadata.namespace;
    const links = namespace ? await (await evidence.cluster()).list(LINKS.apiVersion, LINKS.kind, { namespace }) : [];
    const message = `switching it off would delete ${links.map(describeObject).join(", ")} and cut off the Services that are mirrored. Remove each link first, in an update of its own.`;
    return when(links.length > 0, "extensions.multicluster", message);
  },
};
