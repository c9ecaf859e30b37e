import type { Manifest } from "../kubernetes/manifest";

/** Flux then never deletes the object. Lower case suits old and new versions of Flux. */
export const NEVER_PRUNE = { "kustomize.toolkit.fluxcd.io/prune": "disabled" } as const;
/** Flux then also leaves alone the fields that others have set. */
export const PATCH_ANNOTATIONS = { ...NEVER_PRUNE, "kustomize.toolkit.fluxcd.io/ssa": "merge" } as const;

/** The object as one that Flux adds to, and does not own. */
export function asPatch(object: Manifest): Manifest {
  const annotations = { ...object.metadata.annotations, ...PATCH_ANNOTATIONS };
  return { ...object, metadata: { ...object.metadata, annotations } };
}

export function isPatch({ kind, metadata }: Manifest): boolean {
  return (
    kind === "Namespace" &&
    Object.entries(PATCH_ANNOTATIONS).every(([key, value]) => metadata.annotations?.[key]?.toLowerCase() === value)
  );
}

/** On the trust roots of a mesh with `deletionProtection`. */
export const PROTECTED_ANNOTATION = "linkerd.meshwright.io/protected";
