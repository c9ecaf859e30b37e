/** What `meshwright status` reads, from a list of objects. */
import { healthIn } from "../../../cli/status";
import { isSameObject } from "../../../core/kubernetes/manifest";

export function memoryCluster(objects, admission = { spec: { containers: [{ name: "linkerd-proxy" }] } }) {
  const reads = [];
  const get = async (ref) => (reads.push(ref.kind), objects.find((object) => isSameObject(object, ref)));
  async function* each(_, kind, { namespace = undefined, isBrief = false } = {}) {
    for (const object of objects)
      if (object.kind === kind && (!namespace || object.metadata.namespace === namespace))
        yield isBrief ? { metadata: object.metadata } : object;
  }
  const send = async (path) => ({
    status: 200,
    body: path.includes("dryRun") ? admission : { items: [{ endpoints: [{}] }] },
  });
  return { reads, now: () => new Date(), get, getNow: get, each, pods: (query) => each("v1", "Pod", query), send };
}

/** A `TestInstall` whose pods are ready, and whose Services answer. */
export function running(install) {
  return [
    { apiVersion: "v1", kind: "Namespace", metadata: { name: "default" } },
    ...install.manifests().map((one) => (one.kind === "Deployment" ? { status: { readyReplicas: 3 }, ...one } : one)),
  ];
}

export const statusOf = (cluster, flags = {}) => healthIn(cluster, { propagationSeconds: 0, secrets: true, ...flags });
