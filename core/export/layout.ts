import { createHash } from "node:crypto";
import { describeObject, type Manifest } from "../kubernetes/manifest";
import { CONTROL_PLANE_NS_LABEL } from "../linkerd/names";
import { CRD, kindOf, NAMESPACE, WEBHOOK_CONFIGURATIONS } from "../overlay/kinds";
import { isKubeSystem, isLinkerds } from "../overlay/naming";
import { copyOf } from "../overlay/paths";
import { manifestProblems } from "../overlay/schema";
import { withoutNulls } from "../overlay/text-fields";
import { type Problem, refuse } from "../problems";
import { asPatch, isPatch } from "./patches";

/** The folders of an export. `order.ts` says what each waits for, which is always among those before it. */
export const STAGES = [
  "cni",
  "mesh",
  "servers",
  "mesh-webhooks",
  "extensions",
  "extension-webhooks",
  "links",
  "alerts",
  "workloads",
  "workload-webhooks",
] as const;
export type Stage = (typeof STAGES)[number];
/** By this a component names an object's stage. It is not written out. */
export const STAGE_ANNOTATION = "linkerd.meshwright.io/stage";

/** An object and its place in the export. */
export interface Placed {
  readonly object: Manifest;
  readonly path: string;
}

/** Copies of the objects as Flux is to get them, sorted by path. */
export function layOut(manifests: readonly Manifest[]): Placed[] {
  refuse(
    "FluxExport",
    manifests.flatMap((object, index) => manifestProblems(object, `manifests[${index}]`)),
  );
  const objects = manifests.map(forFlux);
  const named = new Map(
    manifests.flatMap((object) =>
      STAGES.filter((stage) => stage === object.metadata.annotations?.[STAGE_ANNOTATION]).map(
        (stage) => [fileName(object), stage] as const,
      ),
    ),
  );
  const homes = new Map<unknown, Stage>(
    objects.flatMap((object) => {
      const stage = object.kind === NAMESPACE ? named.get(fileName(object)) : undefined;
      const linkerds = object.metadata.labels?.[CONTROL_PLANE_NS_LABEL];
      return stage ? [[object.metadata.name, stage] as const] : linkerds ? [[linkerds, "mesh"] as const] : [];
    }),
  );
  const byName = new Map<string, Manifest>();
  const problems: Problem[] = [];
  for (const object of objects) {
    const name = fileName(object);
    const earlier = byName.get(name);
    if (earlier && !isPatch(earlier) && !isPatch(object)) {
      problems.push({ path: describeObject(object), message: "is declared twice. Keep one of the two." });
    }
    byName.set(name, earlier ? merge(earlier, object) : object);
  }
  refuse("FluxExport", [...problems, ...objects.flatMap(exposedKey)]);
  return [...byName]
    .map(([name, object]) => ({ object, path: `${named.get(name) ?? stageOf(object, homes)}/${name}` }))
    .sort((a, b) => (a.path < b.path ? -1 : 1));
}

export function isSecret(object: Manifest): boolean {
  return kindOf(object) === "Secret";
}

/** kubectl's annotation repeats the whole object, so it would show a Secret's data in clear. */
const FOREIGN_ANNOTATION = /^pulumi\.com\/|^kubectl\.kubernetes\.io\/last-applied-configuration$/;

function forFlux(manifest: Manifest): Manifest {
  const object = withoutNulls(copyOf(manifest));
  const kept = Object.entries(object.metadata.annotations ?? {}).filter(
    ([key]) => !FOREIGN_ANNOTATION.test(key) && key !== STAGE_ANNOTATION,
  );
  delete object.metadata.annotations;
  if (kept.length > 0) object.metadata.annotations = Object.fromEntries(kept);
  return isKubeSystem(object) ? asPatch(object) : object;
}

function merge(a: Manifest, b: Manifest): Manifest {
  const labels = { ...a.metadata.labels, ...b.metadata.labels };
  const annotations = { ...a.metadata.annotations, ...b.metadata.annotations };
  return { ...a, ...b, metadata: { ...a.metadata, ...b.metadata, labels, annotations } };
}

/** What a server may need in order to start, in its own namespace. */
const SUPPLIES =
  /^(Secret|ConfigMap|ServiceAccount|PersistentVolumeClaim|LimitRange|ResourceQuota)$|\.(cert-manager\.io|external-secrets\.io|bitnami\.com|rbac\.authorization\.k8s\.io)$|^NetworkPolicy\./;
/** Linkerd's validators see these, and a validator that is down must not hold up the stage that repairs it. */
const VALIDATED = /\.(linkerd\.io|gateway\.networking\.k8s\.io)$/;

/** `homes` has the stage that makes each of the mesh's namespaces. */
function stageOf(object: Manifest, homes: ReadonlyMap<unknown, Stage>): Stage {
  const kind = kindOf(object);
  if (WEBHOOK_CONFIGURATIONS.includes(kind)) return isLinkerds(object) ? "mesh-webhooks" : "workload-webhooks";
  if (VALIDATED.test(kind)) return "workloads";
  if (kind.endsWith(".monitoring.coreos.com") && isLinkerds(object)) return "alerts";
  if (kind === NAMESPACE || kind === CRD || isLinkerds(object)) return "mesh";
  return (SUPPLIES.test(kind) && homes.get(object.metadata.namespace)) || "workloads";
}

const LONGEST_NAME = 120;

/** Depends on nothing but the object's identity, and is valid and distinct on any file system. */
function fileName(object: Manifest): string {
  const { namespace, name } = object.metadata;
  const identity = [kindOf(object).toLowerCase(), ...(namespace ? [namespace] : []), name];
  const safe = identity.map((part) => part.toLowerCase().replace(/[^a-z0-9.-]/g, "-")).join("_");
  if (safe === identity.join("_") && safe.length <= LONGEST_NAME) return `${safe}.yaml`;
  const hash = createHash("sha256").update(JSON.stringify(identity)).digest("hex").slice(0, 10);
  return `${safe.slice(0, LONGEST_NAME)}_${hash}.yaml`;
}

/** A header with a body after it: the header alone is common in a schema's descriptions. */
const PRIVATE_KEY = /PRIVATE KEY( BLOCK)?-----[^]{0,200}?[A-Za-z0-9+/]{40}|AGE-SECRET-KEY-[A-Z0-9-]{50}/;

function holdsKey(value: unknown): boolean {
  if (typeof value === "object" && value !== null) return Object.values(value).some(holdsKey);
  if (typeof value !== "string") return false;
  const decoded = (value.match(/[A-Za-z0-9+/]{80,}/g) ?? []).map((run) => Buffer.from(run, "base64").toString());
  return [value, ...decoded].some((text) => PRIVATE_KEY.test(text));
}

/** SOPS encrypts a Secret's data and nothing else. */
function exposedKey(object: Manifest): Problem[] {
  const { data, stringData, ...rest } = object;
  if (!holdsKey(isSecret(object) ? rest : object)) return [];
  const message = "holds a private key, which would be written in clear. Move the key into a Secret's data.";
  return [{ path: describeObject(object), message }];
}
