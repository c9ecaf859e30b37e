import type { ClusterReader } from "../cluster/cluster";
import { describeObject, type Manifest } from "../core/kubernetes/manifest";
import { definedKind, kindOf } from "../core/overlay/kinds";
import { predecessors } from "../core/overlay/succession";
import type { Problem } from "../core/problems";
import { objectOf } from "../core/state";
import { type Finding, type Guard, unlessOnItsWay } from "./guard";

export const overlayKinds: Guard<"overlay"> = {
  name: "overlay-kinds",
  refuses: "An `Overlay`'s object whose kind the cluster does not serve, unless `skipIfNotServed` lists the kind.",
  about: "overlay",
  async judge({ objects, skipIfNotServed }, evidence) {
    const cluster = await evidence.cluster();
    const absent = await unserved(cluster, objects);
    const before = absent.length > 0 ? predecessors((await evidence.state()).own, objects) : undefined;
    const [optional, required]: [Finding[], Problem[]] = [[], []];
    for (const object of absent) {
      const [path, isOptional] = [describeObject(object), skipIfNotServed.includes(kindOf(object))];
      const cause = `the cluster does not serve ${object.kind} in ${object.apiVersion}`;
      // The stack may have the same object under another version.
      const [saved] = [before?.get(object) ?? []].flat().flatMap(objectOf);
      const live = saved && (await cluster.get(saved));
      const message = live
        ? `${cause}, and leaving it out would delete it. Keep ${live.apiVersion} until it does.`
        : `${cause}. Install its CRD, or list ${kindOf(object)} in skipIfNotServed.`;
      if (!isOptional) required.push({ path, message });
      else if (live) optional.push({ path, message });
      else optional.push({ warning: `${path} is left out: ${cause}. Install its CRD, and the next update adds it.` });
    }
    const isRefused = optional.some((finding) => "path" in finding);
    return [...optional, ...(isRefused ? required : unlessOnItsWay(evidence, required))];
  },
};

/** The objects whose kind neither the cluster nor the overlay itself defines. */
export async function unserved(cluster: ClusterReader, objects: readonly Manifest[]): Promise<Manifest[]> {
  const defined = new Set(objects.map(definedKind));
  const others = objects.filter((object) => !defined.has(kindOf(object)));
  const served = await Promise.all(others.map(({ apiVersion, kind }) => cluster.serves(apiVersion, kind)));
  return others.filter((_, index) => !served[index]);
}
