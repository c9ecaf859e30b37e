/** Which pods must restart, judged from the cluster alone. It holds for any Linkerd, whoever installed it. */
import type { Manifest } from "../kubernetes/manifest";
import { ARGO_ROLLOUT } from "../kubernetes/rollout";
import { PINNED_VERSION_ANNOTATION } from "../linkerd/names";
import { handoverOf, hashesOf, seenBy } from "./blockers";
import { certificatesIn } from "./live";
import { type Outlook, outlookOf } from "./plan";
import { controllerOf, type Owner, type Proxy, proxyOf, workloadOf } from "./proxies";
import { includes, type LiveTrust, signersOf, trustedIn } from "./step";

/** It ties an Argo Rollout's pod to its ReplicaSet. */
const ROLLOUT_HASH_LABEL = "rollouts-pod-template-hash";

export const REASONS = {
  trust: "other roots than the bundle's",
  certificate: "a certificate from a former root",
  version: "another proxy version",
  missing: "a missing proxy",
} as const;
export type Reason = keyof typeof REASONS;

/** An object in the pod's namespace. */
export type Top = Pick<Owner, "apiVersion" | "kind" | "name">;

/** A pod that has a proxy, or asks for one. */
export interface MeshedPod extends Proxy {
  readonly top: Top;
  /** Whether it asks for a proxy version of its own. */
  readonly isPinned?: boolean;
  readonly lacksProxy?: boolean;
}

/** What a pod is compared with. */
export interface Standard {
  readonly namespace: string;
  readonly now: Date;
  readonly propagationSeconds: number;
  readonly anchors: LiveTrust;
  /** How long a proxy's certificate lasts, in milliseconds. */
  readonly certificateLifetime: number;
  /** The one that the injector hands out. */
  readonly proxyVersion?: string;
}

export interface StaleWorkload extends Top {
  readonly namespace: string;
  readonly reasons: Reason[];
  readonly pods: MeshedPod[];
}

export function meshedPodOf(pod: Manifest, controlPlaneNamespace: string): MeshedPod | undefined {
  const proxy = proxyOf(pod, controlPlaneNamespace);
  return (
    proxy && { ...proxy, top: topOf(pod), isPinned: PINNED_VERSION_ANNOTATION in (pod.metadata.annotations ?? {}) }
  );
}

/** For a pod that asks for a proxy and has none. */
export function unmeshedPodOf(pod: Manifest): MeshedPod {
  const created = new Date(String(pod.metadata.creationTimestamp));
  return { workload: workloadOf(pod), created, top: topOf(pod), lacksProxy: true };
}

/** What its user calls a pod's workload. Argo names a Rollout's ReplicaSets as Kubernetes does a Deployment's. */
export function topOf(pod: Manifest): Top {
  const [owner, workload] = [controllerOf(pod), workloadOf(pod)];
  if (!owner) return { apiVersion: "v1", kind: "Pod", name: pod.metadata.name };
  const { apiVersion, kind, name } = owner;
  if (workload.kind === "Deployment") return { apiVersion, kind: workload.kind, name: workload.name };
  if (kind === "ReplicaSet" && pod.metadata.labels?.[ROLLOUT_HASH_LABEL])
    return { ...ARGO_ROLLOUT, name: name.replace(/-[^-]+$/, "") };
  return { apiVersion, kind, name };
}

/** Without our record of the roots that have signed, those older than the signer are taken to have. */
export function phaseOf(live: LiveTrust, now: Date): Outlook["phase"] {
  const trusted = trustedIn(live);
  const [signing] = signersOf(live, trusted);
  if (!signing) return trusted.length > 1 ? "added" : "steady";
  const roots = trusted.map((certificate) => ({ name: certificate.subject, certificate }));
  const older = trusted.filter(({ notBefore }) => notBefore < signing.notBefore).map(({ fingerprint }) => fingerprint);
  const signer = roots.find(({ certificate }) => certificate === signing)!;
  return outlookOf({ roots, signer, abandon: [] }, live.haveSigned ?? older, now).phase;
}

export class Staleness {
  private readonly hashes: readonly string[];
  private readonly verdicts = new Map<string, boolean>();
  /** Pods from before this may hold a certificate from a former root. */
  private readonly reloaded?: Date;

  constructor(
    readonly standard: Standard,
    private readonly reasons = Object.keys(REASONS) as readonly Reason[],
  ) {
    const { anchors, now, certificateLifetime } = standard;
    this.hashes = hashesOf(trustedIn(anchors));
    const { reloaded, renewed } = handoverOf(anchors.secrets, standard, { proxies: [], certificateLifetime });
    if (phaseOf(anchors, now) === "switched" && now < renewed) this.reloaded = reloaded;
  }

  reasonsOf(pod: MeshedPod): Reason[] {
    const { proxyVersion } = this.standard;
    const holds: Partial<Record<Reason, unknown>> = pod.lacksProxy
      ? { missing: true }
      : {
          trust: this.hasOtherRoots(pod),
          certificate: this.reloaded && pod.created < this.reloaded,
          version: proxyVersion && pod.version && !pod.isPinned && pod.version !== proxyVersion,
        };
    return this.reasons.filter((reason) => holds[reason]);
  }

  /** The control plane's first. */
  workloadsOf(pods: readonly MeshedPod[]): StaleWorkload[] {
    const found = new Map<string, StaleWorkload>();
    for (const pod of pods) {
      const reasons = this.reasonsOf(pod);
      if (reasons.length === 0) continue;
      const { apiVersion, kind, name } = pod.top;
      const { namespace } = pod.workload;
      const key = `${namespace === this.standard.namespace ? 0 : 1} ${namespace} ${name} ${kind}`;
      const workload = found.get(key) ?? { apiVersion, kind, namespace, name, reasons: [], pods: [] };
      workload.pods.push(pod);
      workload.reasons.push(...reasons.filter((reason) => !workload.reasons.includes(reason)));
      found.set(key, workload);
    }
    return [...found.keys()].sort().map((key) => found.get(key)!);
  }

  /** A pod that started before this could come back as it is now. Undefined once it has passed. */
  notBefore(workloads: readonly StaleWorkload[]): Date | undefined {
    const { anchors, now } = this.standard;
    const isTrust = workloads.some(({ reasons }) => reasons.includes("trust"));
    const times = [isTrust ? seenBy(anchors.bundles, this.standard) : now, this.reloaded ?? now];
    const last = new Date(Math.max(...times.map(Number)));
    return last > now ? last : undefined;
  }

  private hasOtherRoots({ bundle, bundleHash, created }: Proxy): boolean {
    const { bundles, haveSigned } = this.standard.anchors;
    if (!bundles[0]) return false;
    const { certificates, changed } = bundles[0];
    if (bundle !== undefined) {
      if (!this.verdicts.has(bundle)) {
        const held = certificatesIn(bundle);
        const isSame =
          held.every((root) => includes(certificates, root)) && certificates.every((root) => includes(held, root));
        this.verdicts.set(bundle, !isSame);
      }
      return this.verdicts.get(bundle)!;
    }
    // This proxy read the ConfigMap when it started. Under trust-manager the chart hashes an empty value, so only in
    // a mesh of ours does another hash mean anything.
    const isPromised = this.hashes.includes(bundleHash ?? "");
    if (haveSigned && bundleHash !== undefined && !isPromised) return true;
    return created < changed && !(isPromised && certificates.length === 1);
  }
}
