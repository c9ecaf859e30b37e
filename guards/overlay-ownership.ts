import { trustRootsRef } from "../cluster/rotation";
import { coreRef, describeObject, isSameObject, type ObjectRef } from "../core/kubernetes/manifest";
import { OWNER_ANNOTATION } from "../core/kubernetes/ownership";
import { EXEMPTION_LABEL } from "../core/linkerd/names";
import { when } from "../core/problems";
import { objectOf, ownedObjectOf } from "../core/state";
import type { Evidence, Guard } from "./guard";

const TAKEN =
  "belongs to the mesh, and dropping it from the overlay later would delete it. List it in the overlay's remove.";
const DROPPED =
  "would be deleted with the mesh that is in it. Keep it in the overlay for one more update, after which it can be dropped safely.";

export const overlayOwnership: Guard<"overlay"> = {
  name: "overlay-ownership",
  refuses: "An `Overlay` that lists an object of the mesh, or would delete the mesh's namespace.",
  about: "overlay",
  reads: () => ["remove"],
  async judge({ objects }, evidence) {
    const [cluster, { own }] = await Promise.all([evidence.cluster(), evidence.state()]);
    const saved = own.flatMap(objectOf);
    const taken = objects
      .filter((object) => object.kind === "Namespace" || object.metadata.name.startsWith("linkerd-"))
      .filter((object) => !saved.some((one) => isSameObject(one, object)))
      .map(async (object) => {
        const isDeclared = meshObjects(evidence).some((other) => isSameObject(other, object));
        const isMeshs = isDeclared || (await cluster.get(object))?.metadata.annotations?.[OWNER_ANNOTATION];
        return when(isMeshs, describeObject(object), TAKEN);
      });
    const dropped = own
      .flatMap(ownedObjectOf)
      .filter((object) => object.kind === "Namespace" && !objects.some((one) => isSameObject(one, object)))
      .map(async (object) => when(await hostsMesh(object.metadata.name, evidence), describeObject(object), DROPPED));
    return (await Promise.all([...taken, ...dropped])).flat();
  },
};

/** Whether Linkerd's Secrets are in this namespace, or are about to be. */
export async function hostsMesh(name: string, evidence: Evidence): Promise<boolean> {
  if (meshObjects(evidence).some(({ metadata }) => metadata.namespace === name)) return true;
  const cluster = await evidence.cluster();
  // An account that deploys workloads may not read ConfigMaps everywhere, so only an exempt namespace is looked into.
  if (!(await cluster.get(coreRef("Namespace", name)))?.metadata.labels?.[EXEMPTION_LABEL]) return false;
  return (await cluster.get(trustRootsRef(name)))?.metadata.annotations?.[OWNER_ANNOTATION] !== undefined;
}

function meshObjects(evidence: Evidence): ObjectRef[] {
  return evidence.declaredByOthers("object").flatMap(({ object, hasSameProvider }) => (hasSameProvider ? object : []));
}
