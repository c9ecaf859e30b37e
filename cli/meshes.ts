/** The meshes in a stack's state, whatever program made them. */
import type { Connection } from "../cluster/kubeconfig";
import { DEFAULT_PROPAGATION_SECONDS } from "../core/args/defaults";
import { type ObjectMeta } from "../core/kubernetes/manifest";
import { TRUST_ROOTS_CONFIG_MAP } from "../core/linkerd/names";
import type { RotationProgress, RotationStatus } from "../core/rotation/progress";
import { revealed } from "../core/secrets";

export interface StateResource {
  readonly urn: string;
  readonly type: string;
  readonly parent?: string;
  readonly provider?: string;
  readonly inputs?: Record<string, unknown>;
  readonly outputs?: Record<string, unknown>;
}

/** Where a mesh's pods run. */
export interface Home {
  readonly connection: Connection;
  readonly namespace: string;
  /** Of its trust roots, which tells the cluster from whichever a context leads to by now. */
  readonly uid: unknown;
}

/** A `Mesh`, or one of its parts that stands alone. */
export interface DeployedMesh {
  readonly name: string;
  /** Undefined if its last update failed, or was by a release without that output. */
  readonly rotation?: Partial<RotationStatus>;
  readonly propagationSeconds: number;
  /** Undefined for one with no trust anchors in a cluster. */
  readonly home?: Home;
}

const SETS: Readonly<Record<string, keyof RotationStatus | "both">> = {
  "linkerd:index:Mesh": "both",
  "linkerd:index:IdentityIssuer": "trustAnchors",
  "linkerd:index:WebhookCertificates": "webhookAuthorities",
  "linkerd:index:Viz": "webhookAuthorities",
};

export function meshesIn(resources: readonly StateResource[]): DeployedMesh[] {
  const byUrn = new Map(resources.map((resource) => [resource.urn, resource]));
  const isBelow = ({ parent }: StateResource, urn: string): boolean =>
    parent === urn || (byUrn.has(parent ?? "") && isBelow(byUrn.get(parent!)!, urn));

  function homeOf(urn: string): Home | undefined {
    const metadataOf = ({ outputs }: StateResource): ObjectMeta => revealed(outputs?.metadata) as ObjectMeta;
    const roots = resources.find(
      (one) =>
        one.type === "kubernetes:core/v1:ConfigMap" &&
        isBelow(one, urn) &&
        metadataOf(one)?.name === TRUST_ROOTS_CONFIG_MAP,
    );
    if (!roots) return undefined;
    // A reference is the provider's URN and its ID.
    const { kubeconfig, context, cluster } = revealed(
      byUrn.get(roots.provider!.replace(/::[^:]*$/, ""))?.inputs ?? {},
    ) as Connection;
    const { namespace, uid } = metadataOf(roots);
    return { connection: { kubeconfig, context, cluster }, namespace: namespace!, uid };
  }

  return resources
    .filter(({ type, parent }) => type in SETS && !SETS[byUrn.get(parent ?? "")?.type ?? ""])
    .map(({ urn, type, outputs }) => {
      const { rotation, given } = revealed(outputs ?? {}) as {
        rotation?: RotationProgress;
        given?: { propagationSeconds?: number };
      };
      return {
        name: urn.split("::").slice(3).join("::"),
        rotation: rotation && (SETS[type] === "both" ? (rotation as object) : { [SETS[type]!]: rotation }),
        propagationSeconds: given?.propagationSeconds ?? DEFAULT_PROPAGATION_SECONDS,
        home: homeOf(urn),
      };
    });
}
