/** The metadata of a Kubernetes object, as far as this package reads it. */
export interface ObjectMeta {
  name: string;
  namespace?: string;
  labels?: Record<string, string>;
  annotations?: Record<string, string>;
  [field: string]: unknown;
}

/** A parsed Kubernetes object, with any further fields. */
export interface Manifest {
  /** The group and version, such as `apps/v1`. */
  apiVersion: string;
  /** The kind, such as `Deployment`. */
  kind: string;
  /** Its `name`, and perhaps `namespace`, `labels`, `annotations` and more. */
  metadata: ObjectMeta;
  [field: string]: unknown;
}

/** What identifies an object. */
export type ObjectRef = Pick<Manifest, "apiVersion" | "kind"> & { metadata: Pick<ObjectMeta, "name" | "namespace"> };

/** `namespace/name`, or the bare name of a cluster-scoped object. This is also the object's ID in Pulumi. */
export function qualifiedName({ metadata }: Pick<ObjectRef, "metadata">): string {
  return metadata.namespace ? `${metadata.namespace}/${metadata.name}` : metadata.name;
}

/** An object as messages name it, such as `Secret linkerd/linkerd-identity-issuer`. */
export function describeObject(object: Omit<ObjectRef, "apiVersion">): string {
  return `${object.kind} ${qualifiedName(object)}`;
}

/** Whether two references name one object. Pulumi puts an object with no namespace into `default`. */
export function isSameObject(a: ObjectRef, b: ObjectRef): boolean {
  const identity = ({ apiVersion, kind, metadata }: ObjectRef): string =>
    [apiVersion.replace(/[^/]+$/, ""), kind, metadata.namespace || "default", metadata.name].join(" ");
  return identity(a) === identity(b);
}

export function isRecord(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

export function toBase64(text: string): string {
  return Buffer.from(text).toString("base64");
}

export function fromBase64(encoded: string): string {
  return Buffer.from(encoded, "base64").toString();
}

export function coreRef(kind: "Secret" | "ConfigMap" | "Namespace", name: string, namespace?: string): ObjectRef {
  return { apiVersion: "v1", kind, metadata: { name, ...(namespace !== undefined && { namespace }) } };
}

/** Whether `whole` has every field of `part`, at any depth. */
export function contains(whole: unknown, part: unknown): boolean {
  if (typeof part !== "object" || part === null) return part === undefined || whole === part;
  return Object.entries(part).every(([key, value]) => contains((whole as Record<string, unknown>)?.[key], value));
}
