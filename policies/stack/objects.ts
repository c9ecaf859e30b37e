/** Kubernetes objects as the stack leaves them: each owner with its patches merged in. */
import { describeObject, fromBase64, isRecord } from "../../core/kubernetes/manifest";
import { kubernetesKind, type Resource } from "./resources";
import { at, type Fields, fieldsAt, merge, textAt, UNKNOWN, type Unknown } from "./unknown";

/** Stands in for a name or namespace that is not known yet. It is no valid name, so it equals no real one. */
export const UNKNOWN_NAME = "(unknown)";

/** One resource's statement about one object. */
export interface Declaration {
  readonly resource: Resource;
  readonly kind: string;
  readonly body: Fields;
  readonly isPatch: boolean;
  /** Set when the object is no resource of its own, but follows from this one's values, such as `Release "mesh"`. */
  readonly via?: string;
}

export interface StackObject {
  readonly kind: string;
  readonly name: string;
  readonly namespace: string | undefined;
  /** As messages name it. */
  readonly title: string;
  /** The resource with the last word on it. */
  readonly urn: string;
  readonly body: Fields;
  /** The keys of a Secret or ConfigMap that have a value, decoded. */
  readonly data: Fields | Unknown;
  readonly owners: readonly Declaration[];
  readonly patches: readonly Declaration[];
}

export function declarationOf(resource: Resource): Declaration[] {
  const kind = kubernetesKind(resource.type);
  return kind ? [{ resource, body: resource.props, ...kind }] : [];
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
    isPatch: body.kind === "Namespace" && isFluxPatch(body),
    via: `export "${resource.name}"`,
  }));
}

function identify({ kind, body, resource }: Declaration): Pick<StackObject, "kind" | "name" | "namespace"> {
  const name = textAt(body, "metadata", "name") ?? UNKNOWN_NAME;
  if (kind === "Namespace" || kind.endsWith("WebhookConfiguration")) return { kind, name, namespace: undefined };
  if (at(body, "metadata", "namespace") === UNKNOWN) return { kind, name, namespace: UNKNOWN_NAME };
  return { kind, name, namespace: textAt(body, "metadata", "namespace") ?? resource.provider?.namespace ?? "default" };
}

export function mergeObjects(declarations: readonly Declaration[]): StackObject[] {
  const groups = new Map<string, Declaration[]>();
  declarations.forEach((declaration, index) => {
    const { kind, name, namespace } = identify(declaration);
    const key = name === UNKNOWN_NAME ? String(index) : `${kind}/${namespace}/${name}`;
    groups.set(key, [...(groups.get(key) ?? []), declaration]);
  });
  return [...groups.values()].map((group) => {
    const owners = group.filter(({ isPatch }) => !isPatch);
    const patches = group.filter(({ isPatch }) => isPatch);
    const layers = [...owners, ...patches];
    const last = layers.at(-1)!;
    const { kind, name, namespace } = identify(last);
    return {
      kind,
      name,
      namespace,
      title: describeObject({ kind, metadata: { name, namespace } }) + (last.via ? ` (from ${last.via})` : ""),
      urn: last.resource.urn,
      body: layers.map(({ body }) => body).reduce((base, patch) => merge(base, patch) as Fields),
      data: layers.map(dataOf).reduce((base, patch) => merge(base, patch) as Fields | Unknown),
      owners,
      patches,
    };
  });
}

/** An owner that leaves its data to a patch or a controller. What it holds is a placeholder, or stale. */
export function isHolder({ resource, isPatch }: Declaration): boolean {
  return !isPatch && resource.ignoreChanges.includes("data");
}

function dataOf(declaration: Declaration): Fields | Unknown {
  const { kind, body } = declaration;
  if (isHolder(declaration)) return {};
  if (body.data === UNKNOWN || body.stringData === UNKNOWN) return UNKNOWN;
  const decode = (value: unknown): unknown =>
    kind === "Secret" && typeof value === "string" ? fromBase64(value) : value;
  const entries = [
    ...Object.entries(fieldsAt(body, "data")).map(([key, value]) => [key, decode(value)]),
    ...Object.entries(fieldsAt(body, "stringData")),
  ];
  return Object.fromEntries(entries.filter(([, value]) => value !== "" && value !== undefined));
}
