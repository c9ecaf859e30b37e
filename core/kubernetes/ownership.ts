/** Telling our live objects from other people's. */
import type { Manifest } from "./manifest";

/** The owner ID, on each object that a component makes: a random value that only the owning stack's state has. */
export const OWNER_ANNOTATION = "linkerd.meshwright.io/owner";
/** On a namespace that existed before the stack did. */
export const ADOPTED_ANNOTATION = "linkerd.meshwright.io/adopted";
/** On an object that Pulumi will leave in place. The state does not show that option, so this stands for it. */
export const RETAINED = { "linkerd.meshwright.io/retained": "true" } as const;
/** Makes the provider take a field from another manager instead of failing on the conflict. */
export const FORCE = { "pulumi.com/patchForce": "true" } as const;

export interface ManagedFields {
  manager?: string;
  operation?: string;
  subresource?: string;
  time?: string;
  fieldsV1?: Record<string, unknown>;
}

export function managersOf(object: Manifest): ManagedFields[] {
  return (object.metadata.managedFields as ManagedFields[] | undefined) ?? [];
}

export function isOwnedBy({ metadata }: Manifest, ownerId: string | undefined): boolean {
  return ownerId !== undefined && metadata.annotations?.[OWNER_ANNOTATION] === ownerId;
}

/** Whether the owner created this namespace, and so would delete it. */
export function isMadeBy(namespace: Manifest, ownerId: string | undefined): boolean {
  return isOwnedBy(namespace, ownerId) && !namespace.metadata.annotations?.[ADOPTED_ANNOTATION];
}

export function isRetained({ metadata }: Manifest): boolean {
  return Object.keys(RETAINED).some((key) => metadata.annotations?.[key]);
}

export function isPulumi(manager = ""): boolean {
  return manager.startsWith("pulumi-");
}

export function isManagedByPulumi(object: Manifest): boolean {
  return managersOf(object).some(({ manager }) => isPulumi(manager));
}

/** Who made an object, for messages. */
export function makerOf(object: Manifest): string {
  const release = object.metadata.annotations?.["meta.helm.sh/release-name"];
  if (isManagedByPulumi(object)) return "another Pulumi stack or component";
  return release ? `the Helm release ${release}` : (managersOf(object)[0]?.manager ?? "another tool");
}
