/** The CRDs are applied without resources of their own. A small record in the state tells whether that is due again. */
import { contains, type Manifest, type ObjectMeta, type ObjectRef } from "../kubernetes/manifest";
import { GATEWAY_API } from "../overlay/kinds";
import { sha256 } from "../pki/x509";
import { type History, recordIn } from "../state";

/** What the record's name adds to that of the `ControlPlane`. */
export const RECORD_SUFFIX = "-crds-applied";
const HASH_ANNOTATION = "linkerd.meshwright.io/spec-sha256";
/** The CRD's generation as it was applied. Any later edit of the spec raises the generation. */
export const GENERATION_ANNOTATION = "linkerd.meshwright.io/generation";

/** The garbage collector deletes the CRDs with this empty role, which exists only under `retainCrds: false`. */
export const CRD_OWNER: ObjectRef = {
  apiVersion: "rbac.authorization.k8s.io/v1",
  kind: "ClusterRole",
  metadata: { name: "linkerd-crds-are-deleted-with-this-role" },
};

export interface CrdRecord {
  /** Stands for the chart and all that its rendering depends on. Undefined if nothing can. */
  readonly inputs?: string;
  /** Whether the chart installs the Gateway API's CRDs. */
  readonly gatewayApi: boolean;
  /** How many updates have applied a CRD, so that a repair changes the record too. */
  readonly updates: number;
  readonly crds: readonly ObjectMeta[];
}

export function lastCrdRecord({ own }: History): CrdRecord | undefined {
  const record = own.find(({ suffix }) => suffix.endsWith(RECORD_SUFFIX));
  const { inputs, gatewayApi, updates, ...crds } = recordIn(record);
  if (updates === undefined) return undefined;
  const all = Object.entries(crds).map(([name, text]) => ({ name, ...(JSON.parse(text!) as object) }));
  return { inputs, gatewayApi: gatewayApi === "true", updates: Number(updates), crds: all };
}

/** One value for each CRD, so that a diff names those that change. */
export function keepersOf({ inputs, gatewayApi, updates, crds }: CrdRecord): Record<string, string> {
  return {
    ...(inputs && { inputs }),
    gatewayApi: String(gatewayApi),
    updates: String(updates),
    ...Object.fromEntries(crds.map(({ name, ...fields }) => [name, JSON.stringify(fields)])),
  };
}

/** A rendered CRD as it is applied: its metadata stands for all of it. */
export function withHash({ apiVersion, kind, metadata: { name, labels, annotations }, spec }: Manifest): Manifest {
  const hashed = { ...annotations, [HASH_ANNOTATION]: sha256(JSON.stringify({ spec })) };
  return { apiVersion, kind, metadata: { name, ...(labels && { labels }), annotations: hashed }, spec };
}

export function ownersOf({ metadata }: Manifest): { name: string; uid: string }[] {
  return (metadata.ownerReferences as { name: string; uid: string }[] | undefined) ?? [];
}

export function hasOwner(live: Manifest): boolean {
  return ownersOf(live).some(({ name }) => name === CRD_OWNER.metadata.name);
}

/** Other controllers share the Gateway API, and a chart may ask Helm to keep a CRD. */
export function needsOwner({ name, annotations }: ObjectMeta, isRetained: boolean): boolean {
  return !isRetained && !name.endsWith(GATEWAY_API) && annotations?.["helm.sh/resource-policy"] !== "keep";
}

export function isAsApplied(live: Manifest | undefined, wanted: ObjectMeta, isRetained: boolean): boolean {
  if (!live || live.metadata.deletionTimestamp) return false;
  const isUnedited = live.metadata.annotations?.[GENERATION_ANNOTATION] === String(live.metadata.generation);
  return isUnedited && contains(live.metadata, wanted) && hasOwner(live) === needsOwner(wanted, isRetained);
}

/** A CRD without its schemas, which says only what kind it defines. */
export function outlineOf({ spec, ...crd }: Manifest): Manifest {
  const { group, names, scope, versions } = spec as Record<string, unknown> & { versions: Record<string, unknown>[] };
  const schema = { openAPIV3Schema: { type: "object" } };
  const bare = versions.map(({ name, served, storage }) => ({ name, served, storage, schema }));
  return { ...crd, spec: { group, names, scope, versions: bare } };
}
