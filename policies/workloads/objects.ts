/** A stack's namespaces, workloads and policy objects, with only the fields that the rules on workloads read. */
import type { Subject } from "../finding";
import { type Declaration, namesOf, placeOf } from "../stack/objects";
import { at, type Fields, snapshot, textAt } from "../stack/unknown";

export interface AppObject extends Subject {
  readonly kind: string;
  readonly name: string;
  readonly namespace?: string;
  /** The cluster or export that it goes to. */
  readonly cluster: string;
  readonly isPatch: boolean;
  readonly metadata: unknown;
  /** For a workload: its pods' `metadata` and `spec`. */
  readonly pod?: unknown;
  /** For a policy object or a route. */
  readonly spec?: unknown;
}

const TEMPLATES: Readonly<Record<string, readonly string[]>> = {
  Pod: [],
  CronJob: ["spec", "jobTemplate", "spec", "template"],
  ...Object.fromEntries(
    "Deployment StatefulSet DaemonSet ReplicaSet ReplicationController Job Rollout"
      .split(" ")
      .map((kind) => [kind, ["spec", "template"]]),
  ),
};
const POLICY_GROUPS = ["policy.linkerd.io", "gateway.networking.k8s.io"];
/** These make objects that no policy sees. */
export const INSTALLERS = ["Release", "HelmRelease", "Application", "Kustomization"];

export function isAppKind(kind: string, group = ""): boolean {
  return (
    Object.hasOwn(TEMPLATES, kind) ||
    ["Namespace", "Service", ...INSTALLERS].includes(kind) ||
    POLICY_GROUPS.includes(group)
  );
}

/** `body` may still be the SDK's proxy. */
export function appObjectOf(declaration: Declaration, cluster: string): AppObject {
  const { kind, group = "", body, isPatch, resource, via } = declaration;
  const place = placeOf(declaration);
  const { id, title } = namesOf(place);
  const template = Object.hasOwn(TEMPLATES, kind) ? at(body, ...TEMPLATES[kind]!) : undefined;
  const marks = (owner: unknown): Fields =>
    Object.fromEntries(["labels", "annotations"].map((key) => [key, snapshot(at(owner, "metadata", key))]));
  const spec = Object.fromEntries(
    ["hostNetwork", "containers", "initContainers"].map((key) => [key, snapshot(at(template, "spec", key))]),
  );
  return {
    ...place,
    id,
    title: title + (via ? ` (from ${via})` : ""),
    urn: resource.urn,
    cluster,
    isPatch,
    metadata: marks(body),
    pod: template && { metadata: marks(template), spec },
    spec: POLICY_GROUPS.includes(group) ? snapshot(at(body, "spec")) : undefined,
  };
}

/** What the stack shows of one cluster. */
export class Apps {
  private readonly byNamespace = new Map<string | undefined, AppObject[]>();

  constructor(
    readonly objects: readonly AppObject[],
    /** Whether proxies are native sidecars by default. Undefined if the stack has no mesh that tells. */
    readonly hasNativeSidecars: boolean | undefined,
  ) {
    for (const object of objects) {
      const key = object.kind === "Namespace" ? object.name : object.namespace;
      (this.byNamespace.get(key) ?? this.byNamespace.set(key, []).get(key)!).push(object);
    }
  }

  /** With the namespace itself. */
  in(namespace: string | undefined): readonly AppObject[] {
    return this.byNamespace.get(namespace) ?? [];
  }

  /** The namespace's owner and patches. */
  home(namespace: string | undefined): AppObject[] {
    return this.in(namespace).filter(({ kind }) => kind === "Namespace");
  }

  /** Whether the stack makes the namespace, and shows all that it puts there. */
  isWhole(namespace: string | undefined): boolean {
    return (
      this.home(namespace).some(({ isPatch }) => !isPatch) &&
      !this.objects.some(({ kind }) => INSTALLERS.includes(kind))
    );
  }

  /** A pod's own annotation, or else its namespace's. */
  annotationOf({ pod, namespace }: AppObject, key: string): unknown {
    const own = at(pod, "metadata", "annotations", key);
    return (
      (own === "" ? undefined : own) ??
      this.home(namespace)
        .map(({ metadata }) => at(metadata, "annotations", key))
        .findLast(Boolean)
    );
  }
}

/** Linkerd's own charts are judged by the other rules. */
export function isLinkerds({ metadata }: AppObject): boolean {
  return !!textAt(metadata, "labels", "linkerd.io/extension");
}
