import type { Manifest, ObjectRef } from "../core/kubernetes/manifest";

/** The cluster could not be read. The message never holds a credential. */
export class ClusterError extends Error {}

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
  /** One page's worth. None if the kind does not exist. */
  list(apiVersion: string, kind: string, namespace: string): Promise<Manifest[]>;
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
  create(object: Manifest): Promise<void>;
  /** Does nothing if the object is not there. */
  remove(object: ObjectRef): Promise<void>;
}
