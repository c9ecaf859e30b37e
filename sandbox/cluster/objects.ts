/** Kubernetes objects as the API server gives them, with the fields that it always fills. */
import type * as core from "kubernetes-types/core/v1";
import type { ObjectMeta } from "../../core/kubernetes/manifest";

export interface KubeObject {
  metadata: ObjectMeta & { uid: string; generateName?: string };
  data?: Record<string, string>;
  [field: string]: unknown;
}

export type Pod = KubeObject & { spec: core.PodSpec; status?: core.PodStatus };
export type Service = KubeObject & { spec: core.ServiceSpec };
export type ServiceRef = Record<"namespace" | "name", string>;

export function containersOf({ spec }: Pod): core.Container[] {
  return [...(spec.initContainers ?? []), ...spec.containers];
}
