import type { Manifest, ObjectRef } from "../core/kubernetes/manifest";

/** The cluster could not be read. The message never holds a credential. */
export class ClusterError extends Error {}

export interface Request {
  readonly accept?: string;
  readonly method?: "PATCH" | "POST" | "DELETE";
  /** For PATCH, a merge patch, or the object of a server-side apply if `isApply`. */
  readonly body?: object;
  readonly isApply?: boolean;
  /** The statuses that are an answer to this request, and no fault. */
  readonly expected?: number | readonly number[];
}

export interface Answer<T> {
  readonly status: number;
  /** Undefined for 404, and for a write that met a conflict. */
  readonly body?: T;
  /** The server's reason, where it did not do as asked. */
  readonly message?: string;
  /** The server's clock. */
  readonly date?: string;
}

export interface Query {
  readonly namespace?: string;
  readonly labelSelector?: string;
  /** Asks for the metadata alone. */
  readonly isBrief?: boolean;
}

/** A cluster as it stands before the update. */
export interface ClusterReader {
  /** Stands for the API server's address, which may be a secret. */
  readonly id: string;
  /** By the API server's clock, which also stamps the objects. */
  now(): Date;
  serves(apiVersion: string, kind: string): Promise<boolean>;
  /** Undefined if the object, or its kind, does not exist. Of a CRD there may be only the metadata. */
  get(object: ObjectRef): Promise<Manifest | undefined>;
  /** As `get`, but whole, and as it is at this moment of the update. */
  getNow(object: ObjectRef): Promise<Manifest | undefined>;
  /** Kubernetes' own, such as `v1.34.3`. */
  version(): Promise<string | undefined>;
  /** None if the kind does not exist. */
  list(apiVersion: string, kind: string, query?: Query): Promise<Manifest[]>;
  /** The metadata of each object that would go with a namespace. */
  contents(namespace: string): Promise<Manifest[]>;
  /** Every pod that has not ended. */
  pods(): AsyncIterable<Manifest>;
}

export interface Cluster extends ClusterReader {
  /** The same cluster, with nothing that has been read so far. */
  afresh(): Cluster;
  /** Merges into an object's metadata what `change` makes of its present state. */
  amendMetadata(object: ObjectRef, change: (present: Manifest) => object | undefined): Promise<void>;
  /** False if the object has changed since it was read. */
  amendStatus(read: Manifest, status: object): Promise<boolean>;
  /** One request by its path, for a caller that needs the status and the server's reason. */
  send<T>(path: string, details?: Request): Promise<Answer<T>>;
  create(object: Manifest): Promise<void>;
  /** A server-side apply that takes its fields from any other manager. */
  apply(object: Manifest, manager: string): Promise<Manifest>;
  /** Does nothing if the object is not there. */
  remove(object: ObjectRef): Promise<void>;
}
