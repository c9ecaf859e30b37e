import { describeObject, type Manifest, type ObjectRef } from "../core/kubernetes/manifest";
import { sha256 } from "../core/pki/x509";
import { type Cluster, ClusterError, type Query, type Request } from "./cluster";
import { directRoute } from "./direct";
import { type Connection, profileOf } from "./kubeconfig";
import { kubectlRoute } from "./kubectl";
import { request, type Route } from "./request";

const PAGE_SIZE = 500;
const MOST_CONFLICTS = 5;
const TOO_MANY_REQUESTS = 429;
const metadataOnly = (suffix = ""): string =>
  `application/json;as=PartialObjectMetadata${suffix};g=meta.k8s.io;v=v1,application/json`;

interface ApiResource {
  name: string;
  kind: string;
  namespaced: boolean;
  verbs: string[];
}

/** A cluster behind its API server. It fetches each object once. */
export class LiveCluster implements Cluster {
  private readonly answers = new Map<string, Promise<unknown>>();

  private constructor(
    readonly id: string,
    private readonly route: Route,
    private clockOffset = 0,
  ) {}

  /** Directly where that works, and otherwise through kubectl. */
  static async connect(connection: Connection): Promise<LiveCluster> {
    // Which cluster is meant is never left to a second opinion.
    const profile = profileOf(connection);
    const id = sha256(profile.cluster.server);
    return LiveCluster.over(id, directRoute(profile)).catch((direct: Error) =>
      LiveCluster.over(id, kubectlRoute(connection)).catch((second: Error) => {
        const cause = second instanceof ClusterError ? "it fails too" : second.message;
        throw new ClusterError(`${direct.message} (kubectl is the second way in, but ${cause})`);
      }),
    );
  }

  private static async over(id: string, route: Promise<Route>): Promise<LiveCluster> {
    const cluster = new LiveCluster(id, await route);
    if (await cluster.serves("v1", "Namespace")) return cluster;
    throw new ClusterError(`${cluster.route.server.origin} is no Kubernetes API`);
  }

  now(): Date {
    return new Date(Date.now() + this.clockOffset);
  }

  async serves(apiVersion: string, kind: string): Promise<boolean> {
    return (await this.resourceOf(apiVersion, kind)) !== undefined;
  }

  async get(ref: ObjectRef): Promise<Manifest | undefined> {
    const { apiVersion, kind } = ref;
    const path = await this.pathOf(ref);
    const accept = kind === "CustomResourceDefinition" ? metadataOnly() : undefined;
    const object = path && (await this.cached<Manifest>(path, accept));
    return object ? { ...object, apiVersion, kind } : undefined;
  }

  async getNow(ref: ObjectRef): Promise<Manifest | undefined> {
    const path = await this.pathOf(ref);
    return path ? this.fetch<Manifest>(path) : undefined;
  }

  async version(): Promise<string | undefined> {
    return (await this.cached<{ gitVersion: string }>("/version"))?.gitVersion;
  }

  async list(apiVersion: string, kind: string, query?: Query): Promise<Manifest[]> {
    const found: Manifest[] = [];
    for await (const object of this.each(apiVersion, kind, query)) found.push(object);
    return found;
  }

  async contents(namespace: string): Promise<Manifest[]> {
    const groups =
      (await this.cached<{ groups: { preferredVersion: { groupVersion: string } }[] }>("/apis"))?.groups ?? [];
    const found: Manifest[] = [];
    const lists = ["v1", ...groups.map(({ preferredVersion }) => preferredVersion.groupVersion)].map(
      async (apiVersion) => {
        // An extension's API server that is down, as tap's may be, stores nothing here.
        const group = await this.cached<{ resources?: ApiResource[] }>(groupPath(apiVersion)).catch(
          async (error: unknown) => {
            const name = apiVersion.split("/").reverse().join(".");
            const api = await this.get({
              apiVersion: "apiregistration.k8s.io/v1",
              kind: "APIService",
              metadata: { name },
            });
            if (!(api?.spec as { service?: object } | undefined)?.service) throw error;
          },
        );
        for (const { kind, namespaced, verbs } of group?.resources ?? [])
          if (namespaced && verbs.includes("list") && verbs.includes("delete"))
            for await (const object of this.each(apiVersion, kind, { namespace, isBrief: true })) found.push(object);
      },
    );
    return Promise.all(lists).then(() => found);
  }

  /** One page is in memory at a time. */
  async *pods({ namespace, labelSelector = "", isBrief }: Query = {}): AsyncGenerator<Manifest> {
    const path = `/api/v1${namespace ? `/namespaces/${encodeURIComponent(namespace)}` : ""}/pods`;
    const fieldSelector = "status.phase!=Succeeded,status.phase!=Failed";
    const query = new URLSearchParams({ limit: String(PAGE_SIZE), fieldSelector, labelSelector });
    const accept = isBrief ? metadataOnly("List") : undefined;
    for (;;) {
      const page = await this.fetch<{ items: Manifest[]; metadata: { continue?: string } }>(`${path}?${query}`, {
        accept,
      });
      if (!page) throw new ClusterError("the API server does not list pods");
      yield* page.items ?? [];
      if (!page.metadata.continue) return;
      query.set("continue", page.metadata.continue);
    }
  }

  afresh(): LiveCluster {
    return new LiveCluster(this.id, this.route, this.clockOffset);
  }

  /** False while a disruption budget forbids it. A pod that has gone counts as evicted. */
  async evict({ metadata: { name, namespace, uid } }: Manifest): Promise<boolean> {
    const body = {
      apiVersion: "policy/v1",
      kind: "Eviction",
      metadata: { name },
      deleteOptions: { preconditions: { uid } },
    };
    const path = `/api/v1/namespaces/${namespace}/pods/${name}/eviction`;
    const { status } = await request(this.route, path, { method: "POST", body, expected: TOO_MANY_REQUESTS });
    return status !== TOO_MANY_REQUESTS;
  }

  async amendMetadata(ref: ObjectRef, change: (present: Manifest) => object | undefined): Promise<void> {
    const path = await this.pathOf(ref);
    for (let conflicts = 0; conflicts < MOST_CONFLICTS; conflicts++) {
      const present = path && (await this.fetch<Manifest>(path));
      const fields = present && change(present);
      if (!fields) return;
      const metadata = { ...fields, resourceVersion: present.metadata.resourceVersion };
      if (await this.fetch(path, { method: "PATCH", body: { metadata } })) return;
    }
    throw new ClusterError(`${describeObject(ref)} keeps changing`);
  }

  async amendStatus(read: Manifest, status: object): Promise<boolean> {
    const body = { metadata: { resourceVersion: read.metadata.resourceVersion }, status };
    return (await this.fetch(`${await this.pathOf(read)}/status`, { method: "PATCH", body })) !== undefined;
  }

  async create(object: Manifest): Promise<void> {
    const path = (await this.pathOf(object))?.replace(/\/[^/]*$/, "");
    if (!path || !(await this.fetch(path, { method: "POST", body: object })))
      throw new ClusterError(`${describeObject(object)} exists already, or its kind or namespace does not`);
  }

  async apply(object: Manifest, manager: string): Promise<Manifest> {
    const path = `${await this.pathOf(object)}?fieldManager=${manager}&force=true`;
    const { body, message } = await this.send<Manifest>(path, { method: "PATCH", body: object, isApply: true });
    if (!body) throw new ClusterError(`${describeObject(object)} cannot be applied: ${message}`);
    return body;
  }

  async remove(ref: ObjectRef): Promise<void> {
    const path = await this.pathOf(ref);
    if (path) await this.fetch(path, { method: "DELETE" });
  }

  private async pathOf({ apiVersion, kind, metadata }: ObjectRef): Promise<string | undefined> {
    const resource = await this.resourceOf(apiVersion, kind);
    const namespace = resource?.namespaced ? `/namespaces/${encodeURIComponent(metadata.namespace ?? "default")}` : "";
    return resource && `${groupPath(apiVersion)}${namespace}/${resource.name}/${encodeURIComponent(metadata.name)}`;
  }

  private async resourceOf(apiVersion: string, kind: string): Promise<ApiResource | undefined> {
    const group = await this.cached<{ resources?: ApiResource[] }>(groupPath(apiVersion));
    return group?.resources?.find((resource) => resource.kind === kind && !resource.name.includes("/"));
  }

  private cached<T>(path: string, accept?: string): Promise<T | undefined> {
    if (!this.answers.has(path)) this.answers.set(path, this.fetch(path, { accept }));
    return this.answers.get(path) as Promise<T | undefined>;
  }

  private async fetch<T>(path: string, details?: Request): Promise<T | undefined> {
    const { body, date } = await request<T>(this.route, path, details);
    if (date) this.clockOffset = Date.parse(date) - Date.now();
    return body;
  }

  send<T>(path: string, details?: Request): ReturnType<typeof request<T>> {
    return request<T>(this.route, path, details);
  }

  /** Every object of a kind, a page at a time. None if the kind does not exist. */
  async *each(
    apiVersion: string,
    kind: string,
    { namespace, labelSelector = "", isBrief }: Query = {},
  ): AsyncGenerator<Manifest> {
    const resource = await this.resourceOf(apiVersion, kind);
    if (!resource) return;
    const path = `${groupPath(apiVersion)}${namespace ? `/namespaces/${encodeURIComponent(namespace)}` : ""}/${resource.name}`;
    const query = new URLSearchParams({ limit: String(PAGE_SIZE), labelSelector });
    do {
      const page = await this.fetch<{ items?: Manifest[]; metadata: { continue?: string } }>(`${path}?${query}`, {
        accept: isBrief ? metadataOnly("List") : undefined,
      });
      for (const item of page?.items ?? []) yield { ...item, apiVersion, kind };
      query.set("continue", page?.metadata.continue ?? "");
    } while (query.get("continue"));
  }

  /** Merges into its spec under a field manager. False if the object has changed since it was read. */
  async amendSpec(read: Manifest, spec: object, manager: string): Promise<boolean> {
    const body = { metadata: { resourceVersion: read.metadata.resourceVersion }, spec };
    const path = `${await this.pathOf(read)}?fieldManager=${manager}`;
    return (await this.fetch(path, { method: "PATCH", body })) !== undefined;
  }
}

function groupPath(apiVersion: string): string {
  return apiVersion === "v1" ? "/api/v1" : `/apis/${apiVersion}`;
}
