/** Keeps an overlay from owning, and so from deleting, what belongs to a mesh. */
import * as pulumi from "@pulumi/pulumi";
import type { Cluster } from "../../cluster/cluster";
import { coreRef, describeObject, isSameObject, type Manifest, type ObjectRef } from "../../core/kubernetes/manifest";
import { OWNER_ANNOTATION } from "../../core/kubernetes/ownership";
import { EXEMPTION_LABEL, TRUST_ROOTS_CONFIG_MAP } from "../../core/linkerd/names";
import { type Problem, when } from "../../core/problems";
import { kubernetesProviderOf, onRealEngine } from "../scope/provider";
import { Scope } from "../scope/scope";
import { objectOf, ownedObjectOf } from "../scope/state";

/** What the other components of this program own. Their constructors have run by the time that a check does. */
const claims: { provider?: pulumi.ProviderResource; object: ObjectRef }[] = [];

export function claimForMesh(scope: Scope, object: ObjectRef): void {
  if (onRealEngine()) claims.push({ provider: kubernetesProviderOf(scope.owner), object });
}

function claimed(scope: Scope, matches: (object: ObjectRef) => boolean): boolean {
  return claims.some(({ provider, object }) => provider === kubernetesProviderOf(scope.owner) && matches(object));
}

/** Whether Linkerd's Secrets are in this namespace, or are about to be. */
export async function hostsMesh(scope: Scope, name: string): Promise<boolean> {
  const cluster = await scope.target.cluster();
  if (claimed(scope, ({ metadata }) => metadata.namespace === name)) return true;
  const labels = (await cluster?.get(coreRef("Namespace", name)))?.metadata.labels;
  // A deployer of workloads may not read ConfigMaps everywhere, so only an exempt namespace is looked into.
  const roots = labels?.[EXEMPTION_LABEL]
    ? await cluster?.get(coreRef("ConfigMap", TRUST_ROOTS_CONFIG_MAP, name))
    : undefined;
  return roots?.metadata.annotations?.[OWNER_ANNOTATION] !== undefined;
}

export async function overlayProblems(
  scope: Scope,
  cluster: Cluster,
  objects: readonly Manifest[],
): Promise<Problem[]> {
  const { own } = await scope.history;
  const recorded = own.flatMap(objectOf);
  const candidates = objects.filter(
    (object) => object.kind === "Namespace" || object.metadata.name.startsWith("linkerd-"),
  );
  const taken = candidates.map(async (object) => {
    if (recorded.some((one) => isSameObject(one, object))) return [];
    const isMarked = async (): Promise<boolean> =>
      (await cluster.get(object))?.metadata.annotations?.[OWNER_ANNOTATION] !== undefined;
    return when(
      claimed(scope, (other) => isSameObject(other, object)) || (await isMarked()),
      describeObject(object),
      "belongs to the mesh, and dropping it from the overlay later would delete it. List it in the overlay's remove.",
    );
  });
  const dropped = own
    .flatMap(ownedObjectOf)
    .filter((object) => object.kind === "Namespace" && !objects.some((one) => isSameObject(one, object)))
    .map(async (object) =>
      when(
        await hostsMesh(scope, object.metadata.name),
        describeObject(object),
        "would be deleted with the mesh that is in it. Keep it in the overlay for one more update, after which it can be dropped safely.",
      ),
    );
  return (await Promise.all([...taken, ...dropped])).flat();
}
