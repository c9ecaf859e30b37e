/** An object that stays the same while its resource's type or name changes. Without an alias, Pulumi would delete it. */
import { isSameObject, type Manifest, qualifiedName } from "../kubernetes/manifest";
import { objectOf, type SavedChild } from "../state";
import { kindOf } from "./kinds";

export type Predecessors = ReadonlyMap<Manifest, SavedChild>;

/** What an object's resource adds to its overlay's name. The type already tells kinds apart. */
export function suffixOf(object: Manifest): string {
  return `:${qualifiedName(object)}`;
}

/** The resources that an overlay no longer declares, by the object that each is now declared as. */
export function predecessors(own: readonly SavedChild[], objects: readonly Manifest[]): Predecessors {
  const keyOf = (object: Manifest, suffix: string): string => `${object.apiVersion} ${object.kind} ${suffix}`;
  const declared = new Map(objects.map((object) => [keyOf(object, suffixOf(object)), object]));
  const saved = own
    .filter(({ type }) => !type.endsWith(":NamespacePatch"))
    .flatMap((resource) => objectOf(resource).map((held) => ({ resource, held, key: keyOf(held, resource.suffix) })));
  const dropped = saved.filter(({ key }) => !declared.has(key));
  for (const { key } of saved) declared.delete(key);

  const found = new Map<Manifest, SavedChild>();
  for (const { resource, held } of dropped) {
    const successor = [...declared.values()].find(
      (object) =>
        isSameObject(object, held) || (suffixOf(object) === resource.suffix && kindOf(object) === kindOf(held)),
    );
    if (successor) found.set(successor, resource);
  }
  return found;
}
