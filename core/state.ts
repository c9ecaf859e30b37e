/** What a stack's state held when a run began. */
import { isRecord, type Manifest } from "./kubernetes/manifest";
import { isRetained } from "./kubernetes/ownership";

/** A resource in the state. */
export interface Saved {
  readonly urn: string;
  readonly type: string;
  readonly name: string;
  /** The types of the resource's parents and its own, as in its URN. */
  readonly lineage: string;
  /** With each secret as its plain value. */
  readonly outputs: Record<string, unknown>;
  /** The names of the outputs that hold a secret. */
  readonly secrets: readonly string[];
}

/** A resource below a component. */
export interface SavedChild extends Saved {
  /** What the resource's name adds to the component's. */
  readonly suffix: string;
  /** Whether the resource was found under one of the component's aliases. */
  readonly isAliased: boolean;
}

/** The state as one component sees it. */
export interface History {
  readonly all: readonly Saved[];
  /** The component itself. */
  readonly self?: Saved;
  /** What stood below the component, under its name or an alias. */
  readonly own: readonly SavedChild[];
}

/** `urns` are the component's own, and then those of its aliases. */
export function historyOf(all: readonly Saved[], urns: readonly string[]): History {
  const self = all.find(({ urn }) => urns.includes(urn));
  return { all, self, own: [...new Set(urns)].flatMap((urn, index) => below(all, urn, index > 0)) };
}

/** The object as the provider last saw it, if the resource is a Kubernetes object or a patch of one. */
export function objectOf({ type, outputs }: Saved): Manifest[] {
  return type.startsWith("kubernetes:") && isRecord(outputs.metadata) ? [outputs as Manifest] : [];
}

/** The same, only if deleting the resource would delete the object. */
export function ownedObjectOf(resource: Saved): Manifest[] {
  return resource.type.endsWith("Patch") ? [] : objectOf(resource).filter((object) => !isRetained(object));
}

/** The resource whose deletion would delete this live object. */
export function holderOf({ all }: History, live: Manifest): Saved | undefined {
  return all.find((one) => ownedObjectOf(one).some(({ metadata }) => metadata.uid === live.metadata.uid));
}

/** The values of a record: a `RandomId` that is there only to keep them from one update to the next. */
export function recordIn(resource: Saved | undefined): Partial<Record<string, string>> {
  return resource?.outputs.keepers ?? {};
}

export function partsOf(urn: string): Pick<Saved, "lineage" | "name"> {
  const [, , lineage = "", ...name] = urn.split("::");
  return { lineage, name: name.join("::") };
}

/** The engine gives no parents, but each child's name starts with its component's. */
function below(resources: readonly Saved[], componentUrn: string, isAliased: boolean): SavedChild[] {
  const component = partsOf(componentUrn);
  const startsWith = (name: string, prefix: string): boolean =>
    name === prefix || [`${prefix}-`, `${prefix}:`].some((start) => name.startsWith(start));
  const siblings = resources.filter(
    ({ lineage, name }) => lineage === component.lineage && name.length > component.name.length,
  );
  return resources
    .filter(({ lineage, name }) => lineage.startsWith(`${component.lineage}$`) && startsWith(name, component.name))
    .filter(({ name }) => !siblings.some((sibling) => startsWith(name, sibling.name)))
    .map((resource) => ({ ...resource, isAliased, suffix: resource.name.slice(component.name.length) }));
}
