import { overrideImages, unmatchedImageWarning } from "./images";
import type { Manifest } from "../kubernetes/manifest";
import type { Problem } from "../problems";
import { problemsOf } from "../args/validate";
import { type Entry, Inventory } from "./inventory";
import { clusterScopedKinds, kindOf, NAMESPACE } from "./kinds";
import { addLabels } from "./labels";
import { refuseFirst } from "./limits";
import { isKubeSystem, isPinned, nameFault, takesPrefix } from "./naming";
import { applyPatches } from "./patches/apply";
import { copyOf } from "./paths";
import { repairReferences } from "./references/repair";
import { changesSchema, objectProblems } from "./schema";
import { typeOf, withoutNulls } from "./text-fields";
import type { OverlayChanges, Removal } from "./types";
import { plainValue } from "./yaml/values";

/** How `applyOverlay` reaches the world, since it does no I/O of its own. */
export interface OverlayOptions {
  /** Receives each warning. Default: `console.warn`. */
  readonly warn?: (message: string) => void;
  /** Gives the content of a patch that has a `path`, as `readFileSync` does. Default: none, and such a patch is refused. */
  readonly readFile?: (path: string) => string | Uint8Array;
}

/**
 * What `Overlay` does, without Pulumi. It returns the manifests as one environment has them: its resources added, its
 * removals dropped, its patches applied, every object renamed once, and references repaired. Order is kept, and the
 * arguments are not changed.
 *
 * @throws InputError with everything that is wrong.
 */
export function applyOverlay(
  manifests: readonly object[],
  overlay: OverlayChanges = {},
  { warn = console.warn, readFile }: OverlayOptions = {},
): Manifest[] {
  refuseFirst("Overlay", inputProblems(manifests, overlay));
  const objects = [...manifests, ...(overlay.resources ?? [])].map((object) =>
    withoutNulls(copyOf(object) as Manifest),
  );
  const inventory = new Inventory(objects, clusterScopedKinds(objects, overlay.clusterScopedKinds));
  const problems = [
    ...inventory.duplicates.map(({ label }) => ({ path: label, message: "is declared twice. Keep one of the two." })),
    ...(overlay.remove ?? []).flatMap((removal, index) => remove(inventory, removal, `remove[${index}]`)),
    ...applyPatches(inventory, overlay.patches ?? [], { warn, readFile }),
  ];
  const kept = inventory.entries.filter(({ removedBy }) => !removedBy);
  const mistyped = kept.flatMap(textProblems);
  const misnamed = kept.flatMap((entry) => rename(entry, overlay));
  const dangling = repairReferences(inventory, overlay, warn);
  refuseFirst("Overlay", [...problems, ...mistyped, ...misnamed, ...dangling, ...collisions(kept, inventory)]);

  const result = kept.map(({ object }) => withoutNulls(object));
  for (const object of result.filter((object) => !isKubeSystem(object))) {
    for (const labels of overlay.labels ?? []) addLabels(object, labels);
  }
  for (const { name } of overrideImages(result, overlay.images ?? [])) warn(unmatchedImageWarning(name));
  return result;
}

function inputProblems(manifests: unknown, overlay: OverlayChanges): Problem[] {
  const check = (list: unknown, key: string): Problem[] =>
    Array.isArray(list) ? list.flatMap((object, index) => objectProblems(object, `${key}[${index}]`)) : [];
  return [
    ...(Array.isArray(manifests) ? [] : [{ path: "manifests", message: "use a list of parsed Kubernetes objects" }]),
    ...check(manifests, "manifests"),
    ...problemsOf(changesSchema, overlay),
    ...check(overlay?.resources, "resources"),
  ];
}

/** An object from a program or a stack's config may have a number for text, as one from a file may. */
function textProblems({ object, label }: Entry): Problem[] {
  const problems: Problem[] = [];
  plainValue(object, typeOf(object), (_, message) => problems.push({ path: label, message }));
  return problems;
}

function remove(inventory: Inventory, removal: Removal, path: string): Problem[] {
  const { name, namespace } = removal;
  const kind = kindOf(removal);
  const exact = inventory.find(kind, name, namespace ?? "default");
  const namesakes = exact ? [exact] : [...inventory.namesakes(kind, name)];
  const match = exact ?? (namespace === undefined && namesakes.length === 1 ? namesakes[0] : undefined);
  if (match) {
    match.removedBy = path;
    return [];
  }
  const wanted = `${removal.kind} ${namespace ? `${namespace}/` : ""}${name}`;
  if (namesakes.length > 0) {
    const homes = namesakes.map((entry) => entry.namespace).join(", ");
    const fault = namespace ? "matches nothing" : "matches several objects";
    return [{ path, message: `${wanted} ${fault}. Set namespace to one of: ${homes}.` }];
  }
  const advice = inventory.adviceOn(removal.kind, name);
  return [{ path, message: `${wanted} of ${removal.apiVersion} matches nothing. ${advice}` }];
}

function rename(entry: Entry, { namePrefix = "", nameSuffix = "", namespace }: OverlayChanges): Problem[] {
  const { object, kind, name, label } = entry;
  if (isPinned(object)) return [];
  if (namespace && entry.namespace) object.metadata.namespace = namespace;
  if (namespace && kind === NAMESPACE) object.metadata.name = namespace;
  if (!(namePrefix || nameSuffix) || !takesPrefix(kind, name)) return [];

  object.metadata.name = namePrefix + name + nameSuffix;
  const fault = nameFault(kind, object.metadata.name);
  if (!fault) return [];
  const path = namePrefix && (!nameSuffix || nameFault(kind, namePrefix + name)) ? "namePrefix" : "nameSuffix";
  const renamed = JSON.stringify(object.metadata.name);
  return [{ path, message: `${label} would be named ${renamed}, which is not valid: ${fault}.` }];
}

/** Objects that were distinct as declared, and are one object after renaming. */
function collisions(kept: readonly Entry[], { clusterScoped }: Inventory): Problem[] {
  const declared = new Map(kept.map(({ object, label }) => [object, label]));
  const renamed = new Inventory([...declared.keys()], clusterScoped);
  return renamed.duplicates.map(({ object, kind, name, namespace = "", label }) => {
    const first = renamed.find(kind, name, namespace)?.object ?? object;
    return {
      path: declared.get(object) ?? label,
      message: `would be a duplicate: it and ${declared.get(first)} both become ${label}. Rename or remove one.`,
    };
  });
}
