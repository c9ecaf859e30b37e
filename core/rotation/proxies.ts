/** What a pod shows of the trust that its proxy holds. */
import type { Manifest } from "../kubernetes/manifest";
import {
  CONTROL_PLANE_NS_LABEL,
  PROXY_CONTAINER,
  PROXY_TRUST_ANCHORS_ENV,
  TRUST_ROOT_ANNOTATION,
} from "../linkerd/names";
import { count } from "../problems";

export interface Proxy {
  /** The command that restarts this pod's workload. */
  readonly restart: string;
  readonly created: Date;
  /** The bundle, where the environment holds its text. Control-plane pods refer to the ConfigMap instead. */
  readonly bundle?: string;
  /** The SHA-256 of the bundle, from the pod's annotation. */
  readonly bundleHash?: string;
}

interface Container {
  name: string;
  env?: { name: string; value?: string }[];
}

interface Owner {
  kind: string;
  name: string;
  controller?: boolean;
}

/** Undefined for a pod that has ended, or that is not in the mesh of this control plane. */
export function proxyOf(pod: Manifest, controlPlaneNamespace: string): Proxy | undefined {
  const { labels = {}, annotations = {}, creationTimestamp } = pod.metadata;
  const { containers = [], initContainers = [] } = pod.spec as Record<string, Container[] | undefined>;
  const phase = (pod.status as { phase?: string } | undefined)?.phase;
  const proxy = [...containers, ...initContainers].find(({ name }) => name === PROXY_CONTAINER);
  const variable = proxy?.env?.find(({ name }) => name === PROXY_TRUST_ANCHORS_ENV);
  const bundleHash = annotations[TRUST_ROOT_ANNOTATION];

  if (phase === "Succeeded" || phase === "Failed" || (!variable && !bundleHash)) return undefined;
  if ((labels[CONTROL_PLANE_NS_LABEL] ?? controlPlaneNamespace) !== controlPlaneNamespace) return undefined;
  return {
    restart: restartCommand(pod),
    created: new Date(String(creationTimestamp)),
    bundle: variable?.value,
    bundleHash,
  };
}

function restartCommand({ metadata }: Manifest): string {
  const owner = (metadata.ownerReferences as Owner[] | undefined)?.find(({ controller }) => controller);
  const kubectl = `kubectl -n ${metadata.namespace}`;
  const hashSuffix = `-${metadata.labels?.["pod-template-hash"]}`;
  // The API server does not validate an owner's name, and users paste these commands into a shell.
  if (owner && /^[a-z0-9][-a-z0-9.]*$/.test(owner.name)) {
    if (owner.kind === "ReplicaSet" && owner.name.endsWith(hashSuffix)) {
      return `${kubectl} rollout restart deployment/${owner.name.slice(0, -hashSuffix.length)}`;
    }
    if (owner.kind === "StatefulSet" || owner.kind === "DaemonSet") {
      return `${kubectl} rollout restart ${owner.kind.toLowerCase()}/${owner.name}`;
    }
  }
  return `${kubectl} delete pod/${metadata.name}`;
}

const MOST_COMMANDS = 50;

/** One line for each workload. */
export function restartCommands(proxies: readonly Proxy[]): string {
  const commands = [...new Set(proxies.map(({ restart }) => restart))].sort();
  const rest = commands.length - MOST_COMMANDS;
  const more = rest > 0 ? [`# and ${count(rest, "more workload")}, which the next preview lists`] : [];
  return [...commands.slice(0, MOST_COMMANDS), ...more].join("\n");
}
