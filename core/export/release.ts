import type { Manifest } from "../kubernetes/manifest";

/** The API server then files every field under `before-first-apply`, a manager that Flux takes over from. */
const NO_MANAGERS = JSON.stringify({ metadata: { managedFields: [{}] } });

/**
 * The commands after which Flux can remove a field that Pulumi set. Namespaces are left out, since others' labels
 * would go with it, and CRDs, whose lists are replaced whole.
 */
export function releaseCommands(objects: readonly Manifest[], context: string | undefined): string[] {
  const released = objects.filter(({ kind }) => kind !== "Namespace" && kind !== "CustomResourceDefinition");
  const namespaces = new Set(released.map(({ metadata }) => metadata.namespace));
  return [...namespaces].map((namespace) => {
    const names = released
      .filter(({ metadata }) => metadata.namespace === namespace)
      .map(
        ({ apiVersion, kind, metadata }) =>
          `${[kind, ...apiVersion.split("/").slice(0, -1)].join(".")}/${metadata.name}`,
      );
    const place = [...(context ? ["--context", context] : []), ...(namespace ? ["-n", namespace] : [])];
    return ["kubectl", ...place, "patch", "--type=merge", "-p", NO_MANAGERS, ...names].map(shellWord).join(" ");
  });
}

function shellWord(word: string): string {
  return /^[\w./:=@-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;
}
