import { isDeepStrictEqual } from "node:util";
import * as pulumi from "@pulumi/pulumi";
import type { Cluster } from "../../cluster/cluster";
import type { Connection } from "../../cluster/kubeconfig";
import { coreRef, isSameObject } from "../../core/kubernetes/manifest";
import { KUBE_SYSTEM } from "../../core/linkerd/names";
import { type Problem, when } from "../../core/problems";
import { providerSettingsOf } from "../scope/provider";
import { Scope } from "../scope/scope";
import { objectOf, ownedObjectOf } from "../scope/state";

/**
 * Refuses the preview of a provider that now leads to another cluster: Pulumi would delete the mesh in the old one.
 * An update that skips its preview goes ahead, since a cluster that the stack itself replaces shows up only there.
 */
export async function clusterChangeProblems(scope: Scope, cluster: Cluster): Promise<Problem[]> {
  const { all, own } = await scope.history;
  const ref = coreRef("Namespace", KUBE_SYSTEM);
  const before = own.flatMap(objectOf).find((object) => isSameObject(object, ref));
  if (!pulumi.runtime.isDryRun() || !before || !own.flatMap(ownedObjectOf).some(({ kind }) => kind === "Secret"))
    return [];
  if ((await cluster.get(ref))?.metadata.uid === before.metadata.uid) return [];

  // With the same settings, the cluster was rebuilt.
  const choice = ({ kubeconfig, context, cluster }: Connection): unknown[] =>
    [kubeconfig, context, cluster].map((one) => one || "");
  const now = choice((await providerSettingsOf(scope.owner))!);
  const providers = all.filter(({ type }) => type === "pulumi:providers:kubernetes");
  return when(
    !providers.some(({ outputs }) => isDeepStrictEqual(choice(outputs), now)),
    "provider",
    "now leads to another cluster than the one that this mesh runs in. Put its kubeconfig and context back. To move, " +
      "destroy the stack first, or give the other cluster a stack of its own. If the old cluster is gone, use --skip-preview.",
  );
}
