import type { Manifest } from "../kubernetes/manifest";
import { type GroupKind, kindOf } from "./kinds";
import { fieldPath, type FieldPath, objectsAt } from "./paths";
import { below } from "./references/rule";
import type { LabelSet } from "./types";

/** A map of labels at `within` + `create`. The first part has to exist; the second is added if it does not. */
interface Place {
  readonly kinds: readonly GroupKind[];
  readonly within: FieldPath;
  readonly create: FieldPath;
}

function place(kinds: readonly GroupKind[], within: string, create?: string): Place {
  return { kinds, within: fieldPath(within), create: create ? fieldPath(create) : [] };
}

const SPREAD = ["Deployment.apps", "StatefulSet.apps"];
const SELECTING = [...SPREAD, "ReplicaSet.apps", "DaemonSet.apps"];

const TEMPLATES = [
  place([...SELECTING, "ReplicationController", "Job.batch"], "spec", "template.metadata.labels"),
  place(["StatefulSet.apps"], "spec.volumeClaimTemplates[]", "metadata.labels"),
  place(["CronJob.batch"], "spec", "jobTemplate.metadata.labels"),
  place(["CronJob.batch"], "spec", "jobTemplate.spec.template.metadata.labels"),
];

const SCHEDULING_TERMS = below(
  ["affinity.podAffinity", "affinity.podAntiAffinity"],
  "preferredDuringSchedulingIgnoredDuringExecution[].podAffinityTerm",
  "requiredDuringSchedulingIgnoredDuringExecution[]",
).concat("topologySpreadConstraints[]");

const SELECTORS = [
  // A Service with no selector has its endpoints set by hand, and a selector would replace them.
  place(["Service"], "spec.selector"),
  place(["ReplicationController"], "spec", "selector"),
  place(SELECTING, "spec", "selector.matchLabels"),
  ...SCHEDULING_TERMS.map((term) => place(SPREAD, `spec.template.spec.${term}.labelSelector.matchLabels`)),
  place(["Job.batch", "PodDisruptionBudget.policy"], "spec.selector.matchLabels"),
  place(["CronJob.batch"], "spec.jobTemplate.spec.selector.matchLabels"),
  ...below(["spec", "spec.ingress[].from[]", "spec.egress[].to[]"], "podSelector.matchLabels").map((path) =>
    place(["NetworkPolicy.networking.k8s.io"], path),
  ),
];

export function addLabels(object: Manifest, { pairs, includeTemplates, includeSelectors }: LabelSet): void {
  if (Object.keys(pairs).length === 0) return;
  object.metadata.labels = { ...object.metadata.labels, ...pairs };
  const kind = kindOf(object);
  const places = [...(includeTemplates || includeSelectors ? TEMPLATES : []), ...(includeSelectors ? SELECTORS : [])];
  for (const { within, create } of places.filter(({ kinds }) => kinds.includes(kind))) {
    for (const labels of objectsAt(objectsAt(object, within), create, true)) Object.assign(labels, pairs);
  }
}
