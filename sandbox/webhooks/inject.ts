/** What Linkerd's proxy-injector does to a pod, as far as trust is concerned. */
import { createHash } from "node:crypto";
import {
  CONTROL_PLANE_NS_LABEL,
  PROXY_CONTAINER,
  PROXY_TRUST_ANCHORS_ENV,
  TRUST_ROOT_ANNOTATION,
} from "../../core/names";
import { type Pod, containersOf } from "../cluster/objects";

export const INJECT_ANNOTATION = "linkerd.io/inject";
const ENABLING = ["enabled", "ingress"];

export interface InjectionContext {
  readonly controlPlaneNamespace: string;
  readonly namespaceAnnotations: Readonly<Record<string, string>>;
  /** The exact text of the mounted bundle. */
  readonly trustAnchorsPem: string;
}

/** The JSON Patch for a pod; empty if it gets no proxy. */
export function injectionPatch(pod: Pod, context: InjectionContext): object[] {
  if (!wantsProxy(pod, context)) return [];
  const { annotations, labels } = pod.metadata;
  const { trustAnchorsPem, controlPlaneNamespace } = context;
  const proxy = {
    name: PROXY_CONTAINER,
    image: "cr.l5d.io/linkerd/proxy:stand-in",
    restartPolicy: "Always",
    env: [{ name: PROXY_TRUST_ANCHORS_ENV, value: trustAnchorsPem }],
  };
  const hash = createHash("sha256").update(trustAnchorsPem).digest("hex");
  return [
    { op: "add", path: "/metadata/annotations", value: { ...annotations, [TRUST_ROOT_ANNOTATION]: hash } },
    { op: "add", path: "/metadata/labels", value: { ...labels, [CONTROL_PLANE_NS_LABEL]: controlPlaneNamespace } },
    { op: "add", path: "/spec/initContainers", value: [proxy, ...(pod.spec.initContainers ?? [])] },
  ];
}

function wantsProxy(pod: Pod, { namespaceAnnotations }: InjectionContext): boolean {
  if (pod.spec.hostNetwork || containersOf(pod).some(({ name }) => name === PROXY_CONTAINER)) return false;
  const onPod = pod.metadata.annotations?.[INJECT_ANNOTATION] ?? "";
  const onNamespace = namespaceAnnotations[INJECT_ANNOTATION] ?? "";
  // A value that it does not know, in either place, turns injection off.
  if (![onPod, onNamespace].every((value) => [...ENABLING, "disabled", ""].includes(value))) return false;
  return ENABLING.includes(onPod || onNamespace);
}
