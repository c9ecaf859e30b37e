/** Asking the API server whether a webhook works. Nothing is stored. */
import type { Manifest } from "../core/kubernetes/manifest";
import type { Labels } from "../core/kubernetes/selectors";
import type { Admission, Backing, CallFault } from "../core/linkerd/admission";
import { hasProxy } from "../core/linkerd/injection";
import { PROXY_INJECTOR } from "../core/linkerd/catalogue";
import { INJECT_ANNOTATION } from "../core/linkerd/names";
import { entryName } from "../core/linkerd/webhooks";
import { type Cluster, ClusterError } from "./cluster";

export type Sender = Pick<Cluster, "send">;

export interface Trial {
  readonly namespace: string;
  /** For a webhook with an `objectSelector`. */
  readonly labels?: Labels;
  /** Leaves it to the namespace to ask for the proxy. */
  readonly inherits?: boolean;
  /** The name of the webhook's entry in its configuration. Default: the proxy injector's. */
  readonly webhook?: string;
}

interface EndpointSlice {
  endpoints?: { conditions?: { ready?: boolean } }[] | null;
}

const [FORBIDDEN, INTERNAL_ERROR] = [403, 500];
export const REFUSALS = [400, FORBIDDEN, 422, INTERNAL_ERROR];

/** The API server gives a failed call's cause only as Go's error text. The first match counts. */
const CALL_FAULTS: readonly [CallFault, RegExp][] = [
  ["noService", /service "[^"]*" not found/],
  ["noEndpoints", /no endpoints available/],
  ["certificate", /x509: |tls: |unable to load root certificates/],
  ["timeout", /deadline exceeded|Client\.Timeout|i\/o timeout|handshake timeout/],
];

export function callFaultOf(reason: string): CallFault {
  return CALL_FAULTS.find(([, pattern]) => pattern.test(reason))?.[0] ?? "other";
}

/** It needs to get the Service, and to list the EndpointSlices of its namespace. */
export async function backingOf(cluster: Sender, service: { name: string; namespace: string }): Promise<Backing> {
  const [name, namespace] = [service.name, service.namespace].map(encodeURIComponent);
  const selector = `labelSelector=kubernetes.io%2Fservice-name%3D${name}`;
  const [found, slices] = await Promise.all([
    cluster.send(`/api/v1/namespaces/${namespace}/services/${name}`),
    cluster.send<{ items?: EndpointSlice[] }>(
      `/apis/discovery.k8s.io/v1/namespaces/${namespace}/endpointslices?${selector}`,
    ),
  ]);
  if (!found.body) return "noService";
  const endpoints = (slices.body?.items ?? []).flatMap((slice) => slice.endpoints ?? []);
  // Kubernetes defines a missing condition as ready.
  return endpoints.some(({ conditions }) => conditions?.ready !== false) ? "ready" : "noEndpoints";
}

/** Sends one pod through admission as a dry run. It rejects only if the API server itself gives no answer. */
export async function tryAdmission(cluster: Sender, trial: Trial): Promise<Admission> {
  const { namespace, webhook = entryName(PROXY_INJECTOR) } = trial;
  const path = `/api/v1/namespaces/${encodeURIComponent(namespace)}/pods?dryRun=All`;
  const answer = await cluster.send<Manifest>(path, { method: "POST", body: trialPod(trial), expected: REFUSALS });
  if (answer.body) return { result: hasProxy(answer.body) ? "injected" : "notInjected" };

  const { status, message: reason = `status ${status}` } = answer;
  const uncalled = /failed calling webhook "([^"]+)"/.exec(reason)?.[1];
  if (uncalled === webhook) return { result: "unreachable", cause: callFaultOf(reason), reason };
  const denier = uncalled ?? /admission webhook "([^"]+)" denied/.exec(reason)?.[1];
  if (denier) return { result: "denied", webhook: denier, reason };
  if (status === INTERNAL_ERROR) throw new ClusterError(`a trial pod in ${namespace}: ${reason}`);
  // A quota and Pod Security answer with the same status as RBAC.
  const isForbidden = status === FORBIDDEN && !(await mayCreatePods(cluster, namespace));
  return { result: isForbidden ? "forbidden" : "denied", reason };
}

/** It meets Pod Security's level `restricted`. Its image is never pulled. */
function trialPod({ labels, inherits }: Trial): object {
  const securityContext = {
    runAsNonRoot: true,
    allowPrivilegeEscalation: false,
    capabilities: { drop: ["ALL"] },
    seccompProfile: { type: "RuntimeDefault" },
  };
  return {
    apiVersion: "v1",
    kind: "Pod",
    metadata: {
      generateName: "meshwright-trial-",
      labels,
      annotations: inherits ? {} : { [INJECT_ANNOTATION]: "enabled" },
    },
    spec: {
      // Without token projection, the injector skips a pod that has no token.
      automountServiceAccountToken: true,
      containers: [{ name: "trial", image: "registry.k8s.io/pause:3.10", securityContext }],
    },
  };
}

async function mayCreatePods(cluster: Sender, namespace: string): Promise<boolean> {
  const { body } = await cluster.send<{ status?: { allowed?: boolean } }>(
    "/apis/authorization.k8s.io/v1/selfsubjectaccessreviews",
    {
      method: "POST",
      body: { spec: { resourceAttributes: { namespace, verb: "create", resource: "pods" } } },
      expected: FORBIDDEN,
    },
  );
  return body?.status?.allowed === true;
}
