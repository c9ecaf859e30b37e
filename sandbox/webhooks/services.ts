/** The Services in front of the webhooks. */
import { setTimeout as sleep } from "node:timers/promises";
import { TRIAL_END } from "../../cluster/trial";
import { PROXY_INJECTOR, WEBHOOKS } from "../../core/linkerd/catalogue";
import { COMPONENT_LABEL } from "../../core/linkerd/names";
import type { Api } from "../cluster/api";
import type { Pod, Service, ServiceRef } from "../cluster/objects";

export const INJECTOR_SERVICE = PROXY_INJECTOR.service;
const PLACEHOLDER_LABEL = "sandbox/placeholder";
/** The API server resolves Services from a cache of its own, which no request can observe. */
const SERVICE_CACHE_MS = 250;

export interface Configuration {
  readonly webhooks?: { readonly clientConfig: { readonly service?: ServiceRef & { readonly port: number } } }[];
}

export async function addServices(api: Api, namespace: string): Promise<void> {
  const ports = new Map(WEBHOOKS.map(({ service }) => [service, new Set([443])]));
  for (const kind of ["mutating", "validating"]) {
    const all = await api.list<Configuration>(`/apis/admissionregistration.k8s.io/v1/${kind}webhookconfigurations`);
    for (const { service } of all.flatMap(({ webhooks = [] }) => webhooks.map((one) => one.clientConfig))) {
      if (service?.namespace === namespace && service.name !== TRIAL_END)
        ports.set(service.name, new Set(ports.get(service.name)).add(service.port));
    }
  }

  const path = `/api/v1/namespaces/${namespace}/services`;
  for (const [name, numbers] of ports) {
    if (await api.get(`${path}/${name}`)) continue;
    // The chart's label and selector. The label also keeps the Service from being sent to the injector.
    const selector = { [COMPONENT_LABEL]: name === INJECTOR_SERVICE ? "proxy-injector" : "destination" };
    const { metadata } = await api.create<Service>(path, {
      metadata: { name, labels: { ...selector, [PLACEHOLDER_LABEL]: "true" } },
      spec: { selector, ports: [...numbers].map((port) => ({ name: `https-${port}`, port })) },
    });
    // The stand-in is its endpoint. The API server dials the Service's own address, and never this one.
    await api.create(`/apis/discovery.k8s.io/v1/namespaces/${namespace}/endpointslices`, {
      metadata: {
        generateName: `${name}-`,
        labels: { "kubernetes.io/service-name": name },
        ownerReferences: [{ apiVersion: "v1", kind: "Service", name, uid: metadata.uid }],
      },
      addressType: "IPv4",
      endpoints: [{ addresses: ["192.0.2.1"] }],
    });
  }
  await sleep(SERVICE_CACHE_MS);
}

export async function removeServices(api: Api, namespace: string): Promise<void> {
  await api.delete(`/api/v1/namespaces/${namespace}/services?labelSelector=${PLACEHOLDER_LABEL}`);
}

export async function hasReadyPod(api: Api, { metadata, spec }: Service): Promise<boolean> {
  const selector = Object.entries(spec.selector ?? {}).map(([key, value]) => `${key}=${value}`);
  if (selector.length === 0) return false;
  const query = new URLSearchParams({ labelSelector: selector.join(",") });
  const pods = await api.list<Pod>(`/api/v1/namespaces/${metadata.namespace}/pods?${query}`);
  return pods.some(
    (pod) =>
      !pod.metadata.deletionTimestamp &&
      pod.status?.conditions?.some(({ type, status }) => type === "Ready" && status === "True"),
  );
}
