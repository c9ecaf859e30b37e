/** What a pod shows of the trust that its proxy holds. */
import type { Manifest } from "../kubernetes/manifest";
import * as names from "../linkerd/names";

/** What to restart for a pod to be made anew: its controller, or else the pod itself. */
export interface Workload {
  readonly kind: "Deployment" | "StatefulSet" | "DaemonSet" | "Pod";
  readonly namespace: string;
  readonly name: string;
}

export interface Proxy {
  readonly workload: Workload;
  readonly version?: string;
  readonly created: Date;
  /** False where the CNI plugin redirects its traffic. */
  readonly hasInit?: boolean;
  /** The bundle, where the environment holds its text. Control-plane pods refer to the ConfigMap instead. */
  readonly bundle?: string;
  /** The SHA-256 of the bundle, from the pod's annotation. */
  readonly bundleHash?: string;
}

interface Container {
  name: string;
  env?: { name: string; value?: string }[];
}

export interface Owner {
  apiVersion: string;
  kind: string;
  name: string;
  uid?: string;
  controller?: boolean;
}

/** It ties a Deployment's pod to its ReplicaSet. */
const TEMPLATE_HASH_LABEL = "pod-template-hash";

export function controllerOf({ metadata }: Manifest): Owner | undefined {
  return (metadata.ownerReferences as Owner[] | undefined)?.find(({ controller }) => controller);
}

/** Undefined for a pod that has ended, or that is not in the mesh of this control plane. */
export function proxyOf(pod: Manifest, controlPlaneNamespace: string): Proxy | undefined {
  const { labels = {}, annotations = {}, creationTimestamp } = pod.metadata;
  const { containers = [], initContainers = [] } = pod.spec as Record<string, Container[] | undefined>;
  const phase = (pod.status as { phase?: string } | undefined)?.phase;
  const proxy = [...containers, ...initContainers].find(({ name }) => name === names.PROXY_CONTAINER);
  const variable = proxy?.env?.find(({ name }) => name === names.PROXY_TRUST_ANCHORS_ENV);
  const bundleHash = annotations[names.TRUST_ROOT_ANNOTATION];

  if (phase === "Succeeded" || phase === "Failed" || (!variable && !bundleHash)) return undefined;
  if ((labels[names.CONTROL_PLANE_NS_LABEL] ?? controlPlaneNamespace) !== controlPlaneNamespace) return undefined;
  return {
    workload: workloadOf(pod),
    created: new Date(String(creationTimestamp)),
    version: annotations[names.PROXY_VERSION_ANNOTATION],
    hasInit: initContainers.some(({ name }) => name === names.INIT_CONTAINER),
    bundle: variable?.value,
    bundleHash,
  };
}

export function workloadOf(pod: Manifest): Workload {
  const { namespace = "default", labels } = pod.metadata;
  const { kind, name = "" } = controllerOf(pod) ?? {};
  const hashSuffix = `-${labels?.[TEMPLATE_HASH_LABEL]}`;
  // The API server does not validate an owner's name, and users paste it into a shell.
  if (/^[a-z0-9][-a-z0-9.]*$/.test(name)) {
    if (kind === "ReplicaSet" && name.endsWith(hashSuffix))
      return { kind: "Deployment", namespace, name: name.slice(0, -hashSuffix.length) };
    if (kind === "StatefulSet" || kind === "DaemonSet") return { kind, namespace, name };
  }
  return { kind: "Pod", namespace, name: pod.metadata.name };
}
