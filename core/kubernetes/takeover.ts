/**
 * Taking an object's fields from whoever applied it before. The API server keeps a field for as long as any manager
 * holds it, so what Helm set would outlast every later chart: Linkerd 2.20 would find its proxy in two lists.
 */
import { isRecord, type Manifest } from "./manifest";
import { isPulumi, type ManagedFields, managersOf } from "./ownership";

/** Changes whenever an update must run in order to drop fields. */
export const TAKEOVER_ANNOTATION = "linkerd.meshwright.io/takeover";
/** kubectl's copy of a whole object. On a Secret it holds the keys in clear. */
export const LAST_APPLIED_ANNOTATION = "kubectl.kubernetes.io/last-applied-configuration";

/** The provider merges a manager into its own, at the object's next update, if it is an `Update` with such a name. */
const MERGED_BY_PROVIDER = /^(pulumi-kubernetes|before-first-apply)/;

/** An object as we declare it. */
interface Declared {
  readonly metadata: { readonly labels?: Readonly<Record<string, string>> };
}

/**
 * The managers that declared the same object, which shows in their holding one of its labels. An autoscaler, or a
 * controller that adds a field of its own, holds none, and keeps what it has.
 */
export function earlierManagers(live: Manifest, { metadata }: Declared): ManagedFields[] {
  const declaring = managersOf(live).filter(({ fieldsV1, subresource }) => {
    const held = child(child(fieldsV1, "f:metadata"), "f:labels");
    return !subresource && Object.keys(metadata.labels ?? {}).some((key) => child(held, `f:${key}`));
  });
  // Two of these are two stacks', and nothing tells which is ours. The provider then merges both.
  const applying = declaring.filter(({ manager, operation }) => operation === "Apply" && isPulumi(manager));
  return declaring.filter((entry) => applying.length > 1 || entry !== applying[0]);
}

/** The metadata that lets the provider take over from the earlier managers; undefined if it can already. */
export function handingOver(live: Manifest, wanted: Declared): object | undefined {
  const isMerged = ({ manager = "" }: ManagedFields): boolean => MERGED_BY_PROVIDER.test(manager);
  const stuck = earlierManagers(live, wanted).filter((entry) => entry.operation !== "Update" || !isMerged(entry));
  if (stuck.length === 0) return undefined;
  const managedFields = managersOf(live).map((entry) => {
    if (!stuck.includes(entry)) return entry;
    // One name can stand for two managers, which must stay two.
    const name = isMerged(entry) ? entry.manager! : `before-first-apply-${entry.operation}-${entry.manager}`;
    return { ...entry, manager: name.slice(0, 128), operation: "Update" };
  });
  // The provider's import would record it in plain state.
  return { managedFields, annotations: { [LAST_APPLIED_ANNOTATION]: null } };
}

/** Whoever creates an object also holds what the API server filled in. Dropping these changes nothing. */
const DEFAULTED = new Set(
  `progressDeadlineSeconds revisionHistoryLimit replicas strategy dnsPolicy restartPolicy schedulerName serviceAccount
  terminationGracePeriodSeconds imagePullPolicy terminationMessagePath terminationMessagePolicy protocol scheme
  failureThreshold periodSeconds successThreshold timeoutSeconds defaultMode type sessionAffinity targetPort
  internalTrafficPolicy concurrencyPolicy failedJobsHistoryLimit successfulJobsHistoryLimit suspend`.split(/\s+/),
);

/** The components add these annotations after a chart has rendered. */
const OWN_PREFIX = "linkerd.meshwright.io/";

/** The paths in the spec that this manager holds, that `source` has and that `wanted` lacks. */
export function leftovers({ fieldsV1 }: ManagedFields, source: object, wanted: object): string[] {
  return missing(child(fieldsV1, "f:spec"), child(source, "spec"), child(wanted, "spec"), "spec");
}

function missing(held: unknown, live: unknown, wanted: unknown, path: string): string[] {
  return Object.entries(isRecord(held) ? held : {}).flatMap(([key, below]) => {
    const name = key.slice(2);
    if (!/^[fk]:/.test(key)) return [];
    const [inLive, inWanted] = [live, wanted].map((value) => (key[0] === "f" ? child(value, name) : item(value, name)));
    const at = key[0] === "f" ? `${path}.${name}` : `${path}[${Object.values(JSON.parse(name)).join("/")}]`;
    if (inWanted !== undefined) return missing(below, inLive, inWanted, at);
    const isEmpty = inLive === undefined || (isRecord(inLive) && Object.keys(inLive).length === 0);
    return isEmpty || DEFAULTED.has(name) || name.startsWith(OWN_PREFIX) ? [] : [at];
  });
}

function child(value: unknown, key: string): unknown {
  return (isRecord(value) && Object.hasOwn(value, key) ? value[key] : undefined) ?? undefined;
}

/** The entry of a list that has these key fields. Only a port's protocol can be left to its default. */
function item(list: unknown, keyFields: string): unknown {
  const fields = Object.entries(JSON.parse(keyFields) as object);
  const matches = (entry: unknown): boolean => fields.every(([key, value]) => (child(entry, key) ?? "TCP") === value);
  return Array.isArray(list) ? list.find(matches) : undefined;
}

/** An object that was saved with `kubectl get`, without what the server and kubectl had noted in it. */
export function withoutRecords(object: Manifest): Manifest {
  const { uid, resourceVersion, managedFields, ...metadata } = object.metadata;
  if (metadata.annotations) {
    const { [LAST_APPLIED_ANNOTATION]: copy, ...annotations } = metadata.annotations;
    metadata.annotations = annotations;
  }
  return { ...object, metadata };
}
