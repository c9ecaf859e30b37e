/** How an overlay's objects are delivered, wherever they go. */
import type { Manifest } from "../kubernetes/manifest";
import { API_SERVICE, CRD, kindOf, NAMESPACE, WEBHOOK_CONFIGURATIONS } from "./kinds";

/** Kinds that others need come first. Those that make the API server call a workload come last, and so go first. */
const FIRST = [NAMESPACE, CRD];
export const LAST = [...WEBHOOK_CONFIGURATIONS, API_SERVICE];

function rank(object: Manifest): number {
  const kind = kindOf(object);
  return FIRST.includes(kind) ? 0 : kind === "ServiceAccount" ? 1 : LAST.includes(kind) ? 3 : 2;
}

export function inOrderOfCreation(objects: readonly Manifest[]): Manifest[] {
  return objects.toSorted((a, b) => rank(a) - rank(b));
}

/** Only labels and annotations. An empty map is left out, because two managers would conflict over it. */
export function patchOf({ apiVersion, kind, metadata: { name, labels, annotations } }: Manifest): Manifest {
  const maps = Object.entries({ labels, annotations }).filter(([, map]) => Object.keys(map ?? {}).length > 0);
  return { apiVersion, kind, metadata: { name, ...Object.fromEntries(maps) } };
}
