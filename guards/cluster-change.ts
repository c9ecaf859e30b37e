import { when } from "../core/problems";
import { objectOf, ownedObjectOf } from "../core/state";
import type { Guard } from "./guard";

/** Pulumi would make the objects in the new cluster, and then delete them in the old one. */
export const clusterChange: Guard<"component"> = {
  name: "cluster-change",
  refuses: "A provider that leads to another cluster than the one in which the mesh runs.",
  about: "component",
  async judge(_, evidence) {
    if (evidence.declared("object").length === 0) return [];
    const { self, own } = await evidence.state();
    if (own.flatMap(ownedObjectOf).length === 0) return [];
    const cluster = await evidence.cluster();
    // A cluster that was rebuilt at the same address has left nothing behind to delete.
    if (self?.outputs.clusterId === cluster.id) return [];
    for (const object of own.flatMap(objectOf))
      if ((await cluster.get(object))?.metadata.uid === object.metadata.uid) return [];
    return when(
      true,
      "provider",
      "now leads to another cluster than the one that this mesh runs in. Put its kubeconfig and context back. To move, " +
        "destroy the stack first, or give the other cluster a stack of its own. If the old cluster is gone, first run " +
        "`PULUMI_K8S_DELETE_UNREACHABLE=true pulumi refresh`, which forgets its objects and keeps the roots.",
    );
  },
};
