/** Kubernetes objects as the stack leaves them: each owner with its patches merged in. */
import { describeObject, fromBase64, isRecord, qualifiedName } from "../../core/kubernetes/manifest";
import { isBase64Pem } from "../../core/pki/pem";
import type { Subject } from "../finding";
import { applied } from "./apply";
import { ignores } from "./paths";
import { suppliedBy } from "./recognise";
import { kubernetesKind, type Resource } from "./resources";
import { at, type Fields, fieldsAt, merge, textAt, UNKNOWN, type Unknown } from "./unknown";

/** Stands in for a name or namespace that is not known yet. It is no valid name, so it equals no real one. */
export const UNKNOWN_NAME = "(unknown)";

/** One resource's statement about one object. */
export interface Declaration {
  readonly resource: Resource;
  readonly kind: string;
  /** The API group, where it takes that to tell the kind. */
  readonly group?: string;
  readonly body: Fields;
  readonly isPatch: boolean;
  /** Set when the object is no resource of its own, but follows from this one's values, such as `Release "mesh"`. */
  readonly via?: string;
  /** Set when it is worked out from a chart's values. */
  readonly chart?: {
    /** Some of the values cannot be seen. */
    readonly isPartial: boolean;
    /** A post-renderer may change it. */
    readonly isRewritten: boolean;
  };
}

export interface Place {
  readonly kind: string;
  readonly name: string;
  readonly namespace: string | undefined;
}

/** An object's `urn` is that of the resource with the last word on it. */
export interface StackObject extends Subject, Place {
  readonly body: Fields;
  /** The keys of a Secret or ConfigMap that have a value, decoded. */
  readonly data: Fields | Unknown;
  /** Some of that data comes from an owner that ignores changes to it. */
  readonly isFrozen: boolean;
  readonly owners: readonly Declaration[];
  readonly patches: readonly Declaration[];
}

export function declarationOf(resource: Resource): Declaration {
  const kind = kubernetesKind(resource.type) ?? { kind: resource.type, isPatch: false };
  return { resource, body: resource.props, ...kind };
}

/** Flux's counterpart of a Patch: it merges into the object and never deletes it. */
function isFluxPatch(manifest: unknown): boolean {
  const annotation = (key: string): string | undefined =>
    textAt(manifest, "metadata", "annotations", `kustomize.toolkit.fluxcd.io/${key}`)?.toLowerCase();
  return annotation("prune") === "disabled" && annotation("ssa") === "merge";
}

export function exportedDeclarations(resource: Resource, manifests: readonly unknown[]): Declaration[] {
  return manifests.filter(isRecord).map((body) => ({
    resource,
    body,
    kind: textAt(body, "kind") ?? UNKNOWN_NAME,
    group: /^(.+)\//.exec(textAt(body, "apiVersion") ?? "")?.[1] ?? "core",
    isPatch: body.kind === "Namespace" && isFluxPatch(body),
    via: `export "${resource.name}"`,
  }));
}

export function placeOf({ kind, body, resource }: Declaration): Place {
  const name = textAt(body, "metadata", "name") ?? UNKNOWN_NAME;
  if (
    /^(Namespace|Bundle|APIService|ClusterRole(Binding)?|CustomResourceDefinition|\w+WebhookConfiguration)$/.test(kind)
  )
    return { kind, name, namespace: undefined };
  if (at(body, "metadata", "namespace") === UNKNOWN) return { kind, name, namespace: UNKNOWN_NAME };
  return { kind, name, namespace: textAt(body, "metadata", "namespace") ?? resource.provider?.namespace ?? "default" };
}

/** How messages, and waivers, name the object in a place. */
export function namesOf({ kind, ...metadata }: Place): Pick<Subject, "id" | "title"> {
  return { id: `${kind}/${qualifiedName({ metadata })}`, title: describeObject({ kind, metadata }) };
}

/** The controller that writes a Secret or a ConfigMap, if one of the objects tells it to. */
export function supplierOf(place: Place, objects: readonly (Place & { body: Fields })[]): string | undefined {
  return objects
    .filter(({ namespace }) => namespace === undefined || namespace === place.namespace)
    .map(({ kind, body }) => suppliedBy(kind, body))
    .find((made) => made?.kind === place.kind && made.name === place.name)?.controller;
}

/** Until the declarations are `complete`, a Patch may still replace the data that an owner ignores. */
export function mergeObjects(declarations: readonly Declaration[], complete: boolean): StackObject[] {
  const placed = declarations.map((declaration) => ({ ...placeOf(declaration), body: declaration.body }));
  const groups = new Map<string, Declaration[]>();
  placed.forEach((place, index) => {
    const key = place.name === UNKNOWN_NAME ? String(index) : namesOf(place).id;
    groups.set(key, [...(groups.get(key) ?? []), declarations[index]!]);
  });
  return [...groups.values()].map((group) => {
    const owners = group.filter(({ isPatch }) => !isPatch);
    const patches = group.filter(({ isPatch }) => isPatch);
    const layers = [...owners, ...patches];
    const last = layers.at(-1)!;
    const place = placeOf(last);
    const { id, title } = namesOf(place);
    // A custom resource's schema is not at hand, and those that we read merge their maps by key.
    const apply = isCustom(last.group) ? merge : applied;
    const live = dataOf(layers, () => false);
    const isKept = complete && owners.some((owner) => owner.resource.ignoreChanges.length > 0);
    const data = isKept && !supplierOf(place, placed) ? dataOf(layers, (value) => !isPlaceholder(place, value)) : live;
    return {
      ...place,
      id,
      title: title + (last.via ? ` (from ${last.via})` : ""),
      urn: last.resource.urn,
      body: layers.map(({ body }) => body).reduce((base, patch) => apply(base, patch) as Fields),
      data,
      isFrozen: Object.keys(fieldsAt(data)).some((key) => at(live, key) === undefined),
      owners,
      patches,
    };
  });
}

export function isCustom(group: string | undefined): boolean {
  return group !== undefined && group.includes(".") && !group.endsWith(".k8s.io");
}

/** Whether an owner writes this key once, and then leaves it to a patch or a controller. */
export function leavesOpen({ resource, kind, isPatch }: Declaration, key: string): boolean {
  const hasData = kind === "Secret" || kind === "ConfigMap";
  return hasData && !isPatch && ["data", "stringData"].some((field) => ignores(resource, field, key));
}

/** Text such as "changeme". Linkerd's Secrets hold only PEM, and its ConfigMaps PEM or YAML. */
function isPlaceholder({ kind }: Place, value: unknown): boolean {
  if (typeof value !== "string") return false;
  return !value.includes("-----BEGIN") && !isBase64Pem(value) && !(kind === "ConfigMap" && value.includes(":"));
}

/** `keeps` tells whether a value counts although its owner ignores changes to it. */
function dataOf(layers: readonly Declaration[], keeps: (value: unknown) => boolean): Fields | Unknown {
  const each = layers.map((layer): Fields | Unknown => {
    const { kind, body } = layer;
    if (body.data === UNKNOWN || body.stringData === UNKNOWN) {
      return leavesOpen(layer, "") && !keeps(UNKNOWN) ? {} : UNKNOWN;
    }
    const decode = (value: unknown): unknown =>
      kind === "Secret" && typeof value === "string" ? fromBase64(value) : value;
    const entries = [
      ...Object.entries(fieldsAt(body, "data")).map(([key, value]) => [key, decode(value)] as const),
      ...Object.entries(fieldsAt(body, "stringData")),
    ];
    return Object.fromEntries(entries.filter(([key, value]) => !leavesOpen(layer, key) || keeps(value)));
  });
  const data = each.reduce((base, patch) => merge(base, patch) as Fields | Unknown);
  if (data === UNKNOWN) return UNKNOWN;
  return Object.fromEntries(Object.entries(data).filter(([, value]) => value !== "" && value !== undefined));
}
