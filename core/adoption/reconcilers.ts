/** Flux's and Argo CD's objects that would put an adopted install back as it was. */
import type { Manifest } from "../kubernetes/manifest";
import { valueAt } from "../overlay/paths";

export function isActive(reconciler: Manifest): boolean {
  return reconciler.kind === "Application" || valueAt(reconciler, "spec", "suspend") !== true;
}

/** The commands after which it applies nothing, and deleting it deletes nothing. */
export function commandsToRelease({ apiVersion, kind, metadata: { name, namespace } }: Manifest): string[] {
  const subject = `${kind.toLowerCase()}.${apiVersion.split("/")[0]} ${name}`;
  const patch = (fields: object): string =>
    `kubectl -n ${namespace} patch ${subject} --type=merge -p '${JSON.stringify(fields)}'`;
  if (kind === "Application")
    return [patch({ metadata: { finalizers: null } }), `kubectl -n ${namespace} delete ${subject}`];
  return [patch({ spec: { suspend: true, ...(kind === "Kustomization" && { prune: false }) } })];
}

export const TAKE_OUT_OF_GIT = "If Git declares that object, make the same change there first, or it comes back.";
