/** Reading a cluster with an account that may not read everything. */
import { coreRef, type Manifest, type ObjectRef } from "../core/kubernetes/manifest";
import type { Server } from "../core/linkerd/catalogue";
import { possibleSecrets } from "../core/linkerd/webhooks";
import { ClusterError, type Query } from "./cluster";
import type { LiveCluster } from "./live";

export type Readable = Pick<LiveCluster, "now" | "get" | "getNow" | "each" | "pods" | "send">;

export class Reading {
  /** The cause of each request that failed. */
  readonly unread = new Set<string>();

  constructor(
    readonly cluster: Readable,
    readonly readsSecrets = true,
  ) {}

  /** Undefined if it fails. */
  attempt<T>(work: Promise<T>): Promise<T | undefined> {
    return work.catch((error: unknown) => {
      if (!(error instanceof ClusterError)) throw error;
      this.unread.add(error.message);
      return undefined;
    });
  }

  readonly get = async (ref: ObjectRef): Promise<Manifest | undefined> =>
    ref.kind === "Secret" && !this.readsSecrets ? undefined : this.attempt(this.cluster.get(ref));

  /** True only if the server says so. */
  async lacks(ref: ObjectRef): Promise<boolean> {
    return (await this.attempt(this.cluster.get(ref).then((object) => !object))) ?? false;
  }

  list(apiVersion: string, kind: string, query?: Query): Promise<Manifest[] | undefined> {
    return this.attempt(collect(this.cluster.each(apiVersion, kind, query)));
  }

  async secretOf(server: Server, namespace: string): Promise<Manifest | undefined> {
    const [current, legacy] = possibleSecrets(server).map(({ name }) => coreRef("Secret", name, namespace));
    return (await this.get(current!)) ?? this.get(legacy!);
  }
}

export async function collect<T>(items: AsyncIterable<T>): Promise<T[]> {
  const all: T[] = [];
  for await (const item of items) all.push(item);
  return all;
}
