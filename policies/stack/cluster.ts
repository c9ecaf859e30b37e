/** The objects that a set of declarations leaves in each cluster, with every chart worked out. */
import { DEFAULT_NAMESPACE } from "../../core/linkerd/names";
import { expand, isInstaller } from "../charts";
import { FLUX_SOURCES } from "../charts/flux";
import type { Surroundings } from "../charts/use";
import { isExtensionObject } from "../extensions/recognise";
import type { Finding } from "../finding";
import { type Declaration, mergeObjects, namesOf, placeOf, type StackObject } from "./objects";
import { isContext, isLinkerdObject, suppliedBy } from "./recognise";
import { at, isKnown } from "./unknown";

/**
 * `linkerd`: it shows that Linkerd is here. `installer`: it may install it. `context`: a rule may look it up.
 * `source`: an installer may.
 */
export type Role = "linkerd" | "installer" | "context" | "source";

export function roleOf({ kind, group, body }: Pick<Declaration, "kind" | "group" | "body">): Role | undefined {
  if (isLinkerdObject(kind, body)) return "linkerd";
  if (isContext(kind, body) || isExtensionObject(kind, group, body)) return "context";
  if (isInstaller(kind, group, body)) return "installer";
  return FLUX_SOURCES.includes(kind) ? "source" : undefined;
}

export interface Kept extends Declaration {
  readonly role: Role | undefined;
  /** The ID of the declared object. */
  readonly id: string;
}

export function toKept(declaration: Declaration, role = roleOf(declaration)): Kept {
  return { ...declaration, role, id: namesOf(placeOf(declaration)).id };
}

export interface Clusters {
  /** By destination: undefined for the cluster of the declarations themselves. */
  readonly objects: Map<string | undefined, StackObject[]>;
  readonly findings: readonly Finding[];
  /** The ids of the objects that installers refer to, whether or not they are there. */
  readonly wanted: ReadonlySet<string>;
}

export function clustersOf(kept: readonly Kept[], complete: boolean, stack: Omit<Surroundings, "find">): Clusters {
  const wanted = new Set<string>();
  const find: Surroundings["find"] = (place) => {
    const { id } = namesOf(place);
    wanted.add(id);
    const related = kept.filter((one) => one.id === id || (one.role !== "source" && suppliedBy(one.kind, one.body)));
    return mergeObjects(related, complete).find((object) => object.id === id);
  };
  const plain = kept.filter(({ role }) => role === "linkerd" || role === "context");
  const installers = kept.filter(({ role }) => role === "installer");
  const { declarations, findings } = expand(installers, plain, { ...stack, find });

  const made = [...declarations.values()].flat().filter(({ chart }) => chart);
  const homes = new Set(made.map((declaration) => placeOf(declaration).namespace));
  const vague = installers.filter(({ body }) => !isKnown(at(body, "spec", "valuesFrom"))).map(placeOf);
  // An object that lends its data to a chart is judged where that puts it, whatever it is called.
  const isLender = (one: Kept): boolean => {
    const { namespace } = placeOf(one);
    const mayBeWanted = wanted.has(one.id) || vague.some((place) => place.namespace === namespace);
    return mayBeWanted && FLUX_SOURCES.includes(one.kind) && namespace !== DEFAULT_NAMESPACE && !homes.has(namespace);
  };
  declarations.set(undefined, [...plain.filter((one) => !isLender(one)), ...(declarations.get(undefined) ?? [])]);
  const objects = new Map([...declarations].map(([where, list]) => [where, mergeObjects(list, complete)]));
  return { objects, findings, wanted };
}
