import type { Manifest } from "../kubernetes/manifest";
import { valueAt } from "./paths";

/** A kind with its API group, as kubectl writes it: `Service`, `Deployment.apps`, `IngressRoute.traefik.io`. */
export type GroupKind = string;

export const NAMESPACE = "Namespace";
export const CRD = "CustomResourceDefinition.apiextensions.k8s.io";
export const API_SERVICE = "APIService.apiregistration.k8s.io";
export const RBAC = "rbac.authorization.k8s.io";
export const ADMISSION = "admissionregistration.k8s.io";
export const GATEWAY_API = "gateway.networking.k8s.io";
export const WEBHOOK_CONFIGURATIONS = inGroup(
  ADMISSION,
  "MutatingWebhookConfiguration",
  "ValidatingWebhookConfiguration",
);

export function groupKind(kind: string, group: string): GroupKind {
  return group ? `${kind}.${group}` : kind;
}

export function inGroup(group: string, ...kinds: string[]): GroupKind[] {
  return kinds.map((kind) => groupKind(kind, group));
}

export function groupOf(apiVersion: string): string {
  return apiVersion.slice(0, Math.max(0, apiVersion.indexOf("/")));
}

export function kindOf({ apiVersion, kind }: Pick<Manifest, "apiVersion" | "kind">): GroupKind {
  return groupKind(kind, groupOf(apiVersion));
}

/** The kind that a CustomResourceDefinition defines; undefined for any other object. */
export function definedKind(object: Manifest): GroupKind | undefined {
  if (kindOf(object) !== CRD) return undefined;
  return groupKind(String(valueAt(object, "spec", "names", "kind")), String(valueAt(object, "spec", "group")));
}

/** Where each workload keeps its pod spec. */
export const POD_SPECS: Readonly<Record<GroupKind, string>> = {
  Pod: "spec",
  PodTemplate: "template.spec",
  ReplicationController: "spec.template.spec",
  "Deployment.apps": "spec.template.spec",
  "ReplicaSet.apps": "spec.template.spec",
  "StatefulSet.apps": "spec.template.spec",
  "DaemonSet.apps": "spec.template.spec",
  "Job.batch": "spec.template.spec",
  "CronJob.batch": "spec.jobTemplate.spec.template.spec",
  "Service.serving.knative.dev": "spec.template.spec",
  "Rollout.argoproj.io": "spec.template.spec",
};

const CLUSTER_SCOPED: readonly GroupKind[] = [
  ...[NAMESPACE, "Node", "PersistentVolume", "ComponentStatus", CRD, API_SERVICE, ...WEBHOOK_CONFIGURATIONS],
  ...inGroup(ADMISSION, "ValidatingAdmissionPolicy", "ValidatingAdmissionPolicyBinding"),
  ...inGroup(ADMISSION, "MutatingAdmissionPolicy", "MutatingAdmissionPolicyBinding"),
  ...inGroup(RBAC, "ClusterRole", "ClusterRoleBinding"),
  ...inGroup("storage.k8s.io", "StorageClass", "CSIDriver", "CSINode", "VolumeAttachment", "VolumeAttributesClass"),
  ...inGroup("snapshot.storage.k8s.io", "VolumeSnapshotClass", "VolumeSnapshotContent"),
  ...inGroup("networking.k8s.io", "IngressClass", "IPAddress", "ServiceCIDR"),
  ...inGroup("certificates.k8s.io", "CertificateSigningRequest", "ClusterTrustBundle"),
  ...inGroup("flowcontrol.apiserver.k8s.io", "FlowSchema", "PriorityLevelConfiguration"),
  ...inGroup("resource.k8s.io", "DeviceClass", "ResourceSlice"),
  ...inGroup("external-secrets.io", "ClusterSecretStore", "ClusterExternalSecret"),
  ...inGroup(GATEWAY_API, "GatewayClass"),
  "PriorityClass.scheduling.k8s.io",
  "RuntimeClass.node.k8s.io",
  "PodSecurityPolicy.policy",
  "ClusterIssuer.cert-manager.io",
  "Bundle.trust.cert-manager.io",
  "ClusterPolicy.kyverno.io",
];

/** The kinds that have no namespace: the well-known ones, those that `objects` define so, and `extra`. */
export function clusterScopedKinds(objects: readonly Manifest[], extra: readonly GroupKind[] = []): Set<GroupKind> {
  const defined = objects.filter((object) => valueAt(object, "spec", "scope") === "Cluster");
  return new Set([...CLUSTER_SCOPED, ...extra, ...defined.flatMap((object) => definedKind(object) ?? [])]);
}
