/** A cluster in memory, for the guards and for the model of edits. */
import { randomUUID } from "node:crypto";
import { ClusterError } from "../../../cluster/cluster";
import { isRecord, isSameObject } from "../../../core/kubernetes/manifest";

export function merged(base, change) {
  if (!isRecord(base) || !isRecord(change)) return change;
  const entries = Object.entries(change).map(([key, value]) => [key, merged(base[key], value)]);
  return Object.fromEntries(
    Object.entries({ ...base, ...Object.fromEntries(entries) }).filter(([, one]) => one !== null),
  );
}

export class MemoryCluster {
  id = "memory";
  /** The kinds that it does not serve. */
  unserved = [];
  /** Gets the name of each read, and the kind that it is of. A read fails where this holds. */
  fails = (_method, _kind?) => false;
  objects = [];

  constructor(objects = []) {
    for (const object of objects) this.apply(object);
  }

  find(ref) {
    return this.objects.find((one) => isSameObject(one, ref));
  }

  apply(fields) {
    const before = this.find(fields);
    const object = merged(before ?? { metadata: { uid: randomUUID() } }, fields);
    this.objects = [...this.objects.filter((one) => one !== before), object];
    return object;
  }

  async read(method, kind, value) {
    if (this.fails(method, kind)) throw new ClusterError(`${method} of ${kind} failed`);
    return value;
  }

  now = () => new Date();
  afresh = () => this;
  serves = (_, kind) => this.read("serves", kind, !this.unserved.includes(kind));
  get = (ref) => this.read("get", ref.kind, this.find(ref));
  getNow = this.get;
  version = () => this.read("version", "Kubernetes", "v1.34.3");
  list = (_, kind, { namespace } = {}) =>
    this.read(
      "list",
      kind,
      this.objects.filter((one) => one.kind === kind && (!namespace || one.metadata.namespace === namespace)),
    );

  contents = (namespace) =>
    this.read(
      "list",
      "all",
      this.objects.filter(({ metadata }) => metadata.namespace === namespace),
    );

  async *pods() {
    yield* await this.read(
      "list",
      "Pod",
      this.objects.filter(({ kind }) => kind === "Pod"),
    );
  }

  async amendMetadata(ref, change) {
    const metadata = this.find(ref) && change(this.find(ref));
    if (metadata) this.apply(merged(this.find(ref), { metadata }));
  }

  async remove(ref) {
    const isInside = ({ metadata }) => ref.kind === "Namespace" && metadata.namespace === ref.metadata.name;
    const gone = this.find(ref);
    const isOwned = ({ metadata }) => gone && metadata.ownerReferences?.some(({ uid }) => uid === gone.metadata.uid);
    this.objects = this.objects.filter((one) => one !== gone && !isInside(one) && !isOwned(one));
  }
}

export const core = (kind, name, namespace = undefined, more = {}) =>
  merged({ apiVersion: "v1", kind, metadata: { name, ...(namespace && { namespace }) } }, more);

/** A pod whose proxy trusts this bundle. */
export const meshedPod = (bundle, more = {}) =>
  core(
    "Pod",
    "shop",
    "apps",
    merged(
      {
        metadata: { creationTimestamp: new Date(0).toISOString() },
        spec: {
          containers: [
            { name: "linkerd-proxy", env: [{ name: "LINKERD2_PROXY_IDENTITY_TRUST_ANCHORS", value: bundle }] },
          ],
        },
      },
      more,
    ),
  );
