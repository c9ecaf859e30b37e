import * as http from "node:http";
import * as https from "node:https";
import { json } from "node:stream/consumers";
import type { Manifest, ObjectRef } from "../../core/manifest";
import { SECOND } from "../../core/time";
import { type Connection, type Endpoint, endpointOf } from "./kubeconfig";

const TIMEOUT = 30 * SECOND;
const PAGE_SIZE = 500;
const METADATA_ONLY = "application/json;as=PartialObjectMetadata;g=meta.k8s.io;v=v1,application/json";

/** The cluster could not be read. */
export class ClusterError extends Error {}

interface ApiResource {
  name: string;
  kind: string;
  namespaced: boolean;
}

/** Reads the cluster as it stands before the update. It never writes, and fetches each object once. */
export class Cluster {
  private readonly answers = new Map<string, Promise<unknown>>();
  private clockOffset = 0;

  private constructor(private readonly endpoint: Endpoint) {}

  static async connect(connection: Connection): Promise<Cluster> {
    const endpoint = await endpointOf(connection).catch((error: Error) => {
      throw new ClusterError(error.message);
    });
    const cluster = new Cluster(endpoint);
    if (!(await cluster.serves("v1", "Namespace"))) throw new ClusterError(`${endpoint.server} is no Kubernetes API`);
    return cluster;
  }

  /** By the API server's clock, which also stamps the objects. */
  now(): Date {
    return new Date(Date.now() + this.clockOffset);
  }

  async serves(apiVersion: string, kind: string): Promise<boolean> {
    return (await this.resourceOf(apiVersion, kind)) !== undefined;
  }

  /** Undefined if the object, or its kind, does not exist. Of a CRD only the metadata is fetched. */
  async get({ apiVersion, kind, metadata }: ObjectRef): Promise<Manifest | undefined> {
    const resource = await this.resourceOf(apiVersion, kind);
    if (!resource) return undefined;
    const namespace = resource.namespaced ? `/namespaces/${encodeURIComponent(metadata.namespace ?? "default")}` : "";
    const path = `${groupPath(apiVersion)}${namespace}/${resource.name}/${encodeURIComponent(metadata.name)}`;
    const object = await this.cached<Manifest>(path, kind === "CustomResourceDefinition" ? METADATA_ONLY : undefined);
    return object && { ...object, apiVersion, kind };
  }

  /** Every pod that has not ended, one page in memory at a time. */
  async *pods(): AsyncGenerator<Manifest> {
    const query = new URLSearchParams({
      limit: String(PAGE_SIZE),
      fieldSelector: "status.phase!=Succeeded,status.phase!=Failed",
    });
    for (;;) {
      const page = await this.fetch<{ items: Manifest[]; metadata: { continue?: string } }>(`/api/v1/pods?${query}`);
      if (!page) throw new ClusterError("the API server does not list pods");
      yield* page.items;
      if (!page.metadata.continue) return;
      query.set("continue", page.metadata.continue);
    }
  }

  private async resourceOf(apiVersion: string, kind: string): Promise<ApiResource | undefined> {
    const group = await this.cached<{ resources: ApiResource[] }>(groupPath(apiVersion));
    return group?.resources.find((resource) => resource.kind === kind && !resource.name.includes("/"));
  }

  private cached<T>(path: string, accept?: string): Promise<T | undefined> {
    if (!this.answers.has(path)) this.answers.set(path, this.fetch(path, accept));
    return this.answers.get(path) as Promise<T | undefined>;
  }

  private async fetch<T>(path: string, accept = "application/json"): Promise<T | undefined> {
    try {
      const options = await this.endpoint.options();
      const { server } = this.endpoint;
      const response = await new Promise<http.IncomingMessage>((resolve, reject) => {
        const settings = { ...options, headers: { ...options.headers, accept }, signal: AbortSignal.timeout(TIMEOUT) };
        (server.startsWith("http:") ? http : https).get(server + path, settings, resolve).on("error", reject);
      });
      if (response.headers.date) this.clockOffset = Date.parse(response.headers.date) - Date.now();
      if (response.statusCode === 200) return (await json(response)) as T;
      response.resume();
      if (response.statusCode === 404) return undefined;
      throw new Error(`${response.statusCode} ${response.statusMessage}`);
    } catch (error) {
      throw new ClusterError(`GET ${this.endpoint.server}${path.split("?")[0]}: ${(error as Error).message}`);
    }
  }
}

function groupPath(apiVersion: string): string {
  return apiVersion === "v1" ? "/api/v1" : `/apis/${apiVersion}`;
}
