import { PROXY_CONTAINER } from "../../core/linkerd/names";
import { eventually } from "../eventually";
import { INJECT_ANNOTATION } from "../webhooks/inject";
import type { Api } from "./api";
import { type Pod, containersOf } from "./objects";

/** Merged into the pod: labels and annotations key by key, where `undefined` removes one; the rest field by field. */
export interface PodOverrides {
  readonly metadata?: { readonly annotations?: Record<string, string | undefined>; readonly [field: string]: unknown };
  readonly spec?: object;
}

export interface Admission {
  readonly allowed: boolean;
  readonly injected: boolean;
  /** Why the pod was refused; empty if it was not. */
  readonly message: string;
  /** The pod as it would have been stored. */
  readonly pod?: Pod;
}

/** Sends a pod that asks for a proxy through admission, without storing it. */
export async function admit(api: Api, namespace: string, { metadata, spec }: PodOverrides = {}): Promise<Admission> {
  const { status, body } = await api.request<Pod>("POST", `/api/v1/namespaces/${namespace}/pods?dryRun=All`, {
    metadata: {
      generateName: "probe-",
      ...metadata,
      annotations: { [INJECT_ANNOTATION]: "enabled", ...metadata?.annotations },
    },
    spec: { containers: [{ name: "app", image: "app" }], ...spec },
  });
  if (status >= 300) return { allowed: false, injected: false, message: String(body.message ?? body) };
  const injected = containersOf(body).some(({ name }) => name === PROXY_CONTAINER);
  return { allowed: true, injected, message: "", pod: body };
}

/** Returns once the namespace can take pods, which need its default ServiceAccount. */
export async function createNamespace(api: Api, name: string, labels?: Record<string, string>): Promise<void> {
  await api.create("/api/v1/namespaces", { metadata: { name, labels } });
  await eventually(async () => (await api.get(`/api/v1/namespaces/${name}/serviceaccounts/default`)) !== undefined);
}
