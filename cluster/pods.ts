/** The pods that have a proxy, and those that ask for one and have none. */
import type { Manifest, ObjectRef } from "../core/kubernetes/manifest";
import { asksForProxy, canTakeProxy, type Injection } from "../core/linkerd/injection";
import * as names from "../core/linkerd/names";
import { controllerOf } from "../core/rotation/proxies";
import { type MeshedPod, meshedPodOf, unmeshedPodOf } from "../core/rotation/staleness";
import type { Readable } from "./reading";

/** The kubelet runs such a pod from a file, which no webhook changes. */
const MIRROR_ANNOTATION = "kubernetes.io/config.mirror";
/** How many listed pods may wait for their spec. */
const BATCH = 500;

/** `isBrief` lists only the metadata, and reads one whole pod for all that must be alike. */
export async function readPods(
  cluster: Readable,
  namespace: string,
  injection: Injection,
  isBrief = false,
): Promise<MeshedPod[]> {
  const specs = new Specs(cluster);
  const found: MeshedPod[] = [];
  const asks = ({ metadata }: Manifest): boolean =>
    !metadata.deletionTimestamp && !metadata.annotations?.[MIRROR_ANNOTATION] && asksForProxy(metadata, injection);

  async function judge(listed: Manifest): Promise<void> {
    const pod = isBrief ? { ...listed, spec: await specs.of(listed) } : listed;
    if (!pod.spec) return;
    const meshed = meshedPodOf(pod, namespace);
    if (meshed) found.push(meshed);
    else if (asks(pod) && canTakeProxy(pod.spec, injection)) found.push(unmeshedPodOf(pod));
  }

  const batch: Manifest[] = [];
  for await (const pod of cluster.pods({ isBrief })) {
    if (!isBrief || pod.metadata.labels?.[names.CONTROL_PLANE_NS_LABEL] === namespace || asks(pod)) batch.push(pod);
    if (batch.length === BATCH) await Promise.all(batch.splice(0).map(judge));
  }
  await Promise.all(batch.map(judge));
  return found;
}

class Specs {
  private readonly known = new Map<string, { ref: ObjectRef; spec: Promise<unknown> }>();

  constructor(private readonly cluster: Readable) {}

  /** Undefined for a pod that has gone. */
  async of(pod: Manifest): Promise<unknown> {
    const { name, namespace } = pod.metadata;
    const [key, ref] = [likenessOf(pod), { apiVersion: "v1", kind: "Pod", metadata: { name, namespace } }];
    for (;;) {
      const sample = this.known.get(key) ?? { ref, spec: this.cluster.getNow(ref).then((whole) => whole?.spec) };
      this.known.set(key, sample);
      const spec = await sample.spec;
      if (!spec && this.known.get(key) === sample) this.known.delete(key);
      if (spec || sample.ref === ref) return spec;
    }
  }
}

/** Pods with one hash hold one bundle, though the control plane's hold it in another way. Others are alike by their template. */
function likenessOf(pod: Manifest): string {
  const { labels = {}, annotations = {}, uid } = pod.metadata;
  const template = `${controllerOf(pod)?.uid ?? uid} ${labels["controller-revision-hash"]}`;
  const source = annotations[names.TRUST_ROOT_ANNOTATION] ?? template;
  return `${labels[names.CONTROL_PLANE_NS_LABEL]} ${labels[names.COMPONENT_LABEL]} ${source}`;
}
