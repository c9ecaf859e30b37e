import type { ClusterReader } from "../cluster/cluster";
import { meshedWorkloads } from "../cluster/rotation";
import { coreRef, describeObject, isSameObject, type Manifest } from "../core/kubernetes/manifest";
import { PROXY_INJECTOR, WEBHOOKS } from "../core/linkerd/catalogue";
import {
  CONTROL_PLANE_NS_LABEL,
  DEFAULT_NAMESPACE,
  LINKERD_CONFIG_MAP,
  TRUST_ROOTS_CONFIG_MAP,
} from "../core/linkerd/names";
import { possibleSecrets } from "../core/linkerd/webhooks";
import { count } from "../core/problems";
import { ownedObjectOf, type Saved } from "../core/state";
import { type Guard, ifSeen } from "./guard";

const HAND_OVER =
  "To hand it over to Helm, Flux or another stack, first run one update with the option retainOnDelete and nothing " +
  "else changed: it then keeps running. To uninstall Linkerd, destroy the stack or remove the whole component.";

export const removal: Guard<"component"> = {
  name: "removal",
  refuses:
    "An edit that would delete the control plane, the injector's configuration, its certificates or the trust roots.",
  about: "component",
  async judge(_, evidence) {
    const declared = evidence.declared("object");
    if (declared.length === 0) return [];
    const isDeclared = (object: Manifest, { lineage }: Saved): boolean =>
      isChartChild(lineage)
        ? evidence.declared("charts").length > 0
        : declared.some((one) => isSameObject(one.object, object));
    const dropped = (await evidence.state()).own.flatMap((resource) =>
      ownedObjectOf(resource).flatMap((object) => {
        const path = !isDeclared(object, resource) && argBehind(object, resource);
        return path ? [{ object, path }] : [];
      }),
    );
    if (dropped.length === 0) return [];
    const cluster = await evidence.cluster();
    const needed = (
      await Promise.all(dropped.map(async (one) => ((await isNeeded(cluster, one.object)) ? one : [])))
    ).flat();
    const problems = [...new Set(needed.map(({ path }) => path))].map(async (path) => {
      const [first, ...others] = needed.filter((one) => one.path === path).map(({ object }) => object);
      const more = others.length > 0 ? ` and ${count(others.length, "more object")}` : "";
      const stranded = path === "controlPlane.enabled" ? await strandedPods(cluster, linkerdNamespaceOf(first!)) : "";
      const message = `this change would delete ${describeObject(first!)}${more}, which the mesh needs.${stranded} Undo it. ${HAND_OVER}`;
      return { path, message };
    });
    return Promise.all(problems);
  },
};

/** The arg whose change drops an object. Undefined for one that the mesh can do without. */
function argBehind({ kind, metadata }: Manifest, { lineage }: Saved): string | undefined {
  if (isChartChild(lineage)) return kind === "Deployment" ? "controlPlane.enabled" : undefined;
  if (metadata.name === PROXY_INJECTOR.configuration) return "webhooks.enabled";
  // A change of namespace shows in the trust roots. The guard namespace-given-up judges createNamespace.
  if (metadata.name === TRUST_ROOTS_CONFIG_MAP) return "namespace";
  const isServing = WEBHOOKS.flatMap(possibleSecrets).some(({ name }) => name === metadata.name);
  return kind === "Secret" && isServing ? "namespace or linkerdVersion" : undefined;
}

/** Whether a resource is of the control plane's charts. Other guards judge an extension that goes. */
function isChartChild(lineage: string): boolean {
  return lineage.includes("linkerd:index:ControlPlane$kubernetes:helm.sh/v4:Chart$");
}

function linkerdNamespaceOf({ metadata }: Manifest): string {
  return metadata.namespace ?? metadata.labels?.[CONTROL_PLANE_NS_LABEL] ?? DEFAULT_NAMESPACE;
}

/** The injector's configuration and a serving certificate matter only while a control plane runs. */
async function isNeeded(cluster: ClusterReader, object: Manifest): Promise<boolean> {
  if (!(await cluster.get(object))) return false;
  if (object.kind === "Deployment" || object.kind === "ConfigMap") return true;
  return (await cluster.get(coreRef("ConfigMap", LINKERD_CONFIG_MAP, linkerdNamespaceOf(object)))) !== undefined;
}

async function strandedPods(cluster: ClusterReader, namespace: string): Promise<string> {
  // The refusal stands without the count, for an account that may not list pods.
  const pods = (await ifSeen(meshedWorkloads(cluster, namespace))) ?? [];
  return pods.length > 0 ? ` It would leave ${count(pods.length, "meshed pod")} without a control plane.` : "";
}
