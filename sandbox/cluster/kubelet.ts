/** Stands in for the scheduler and the kubelets: pods are bound, become ready and finish deleting. Nothing runs. */
import type { Container } from "kubernetes-types/core/v1";
import { eventually } from "../eventually";
import type { Api } from "./api";
import { POD_RANGE, podAddress } from "./network";
import type { Pod } from "./objects";
import { watch } from "./watch";

const NODES = ["node-a", "node-b", "node-c"];
const IGNORE_ANNOTATION = "sandbox/ignore";

export async function startKubelet(api: Api, signal: AbortSignal): Promise<void> {
  await Promise.all(NODES.map((name) => api.create("/api/v1/nodes", node(name))));

  // Each pod is started once, so that a test can go on to make it unready.
  const started = new Set<string>();
  let count = 0;
  const retrying = (step: () => Promise<boolean>): void =>
    void eventually(() => signal.aborted || step()).catch((error: Error) =>
      console.error(`The sandbox's kubelet gave up on a pod: ${error.message}`),
    );

  watch<Pod>(api, "/api/v1/pods?fieldSelector=spec.schedulerName%3Ddefault-scheduler", signal, (pod, deleted) => {
    const { uid, annotations, deletionTimestamp } = pod.metadata;
    if (deleted) return void started.delete(uid);
    if (annotations?.[IGNORE_ANNOTATION] === "true") return;
    if (deletionTimestamp) return retrying(() => remove(api, pod));
    if (started.has(uid) || pod.status?.phase !== "Pending") return;
    started.add(uid);
    const index = count++;
    retrying(() => start(api, pod, index));
  });
}

function pathOf({ metadata }: Pod): string {
  return `/api/v1/namespaces/${metadata.namespace}/pods/${metadata.name}`;
}

/** A pod that is gone, replaced or already bound needs no retry. */
async function send(api: Api, method: string, path: string, body: unknown): Promise<boolean> {
  const response = await api.request(method, path, body);
  if (response.status < 300 || [404, 409].includes(response.status)) return true;
  throw new Error(`${method} ${path}: ${response.status} ${String(response.body.message)}`);
}

function remove(api: Api, pod: Pod): Promise<boolean> {
  return send(api, "DELETE", pathOf(pod), { gracePeriodSeconds: 0, preconditions: { uid: pod.metadata.uid } });
}

async function start(api: Api, pod: Pod, index: number): Promise<boolean> {
  const { name, uid } = pod.metadata;
  if (!pod.spec.nodeName) {
    // A DaemonSet names its pod's node in this way.
    const required = pod.spec.affinity?.nodeAffinity?.requiredDuringSchedulingIgnoredDuringExecution;
    const target = required?.nodeSelectorTerms[0]?.matchFields?.[0]?.values?.[0] ?? NODES[index % NODES.length];
    await send(api, "POST", `${pathOf(pod)}/binding`, { metadata: { name, uid }, target: { name: target } });
  }
  return send(api, "PATCH", `${pathOf(pod)}/status`, { status: runningStatus(pod, podAddress(index)) });
}

function runningStatus({ spec }: Pod, ip: string): object {
  const now = new Date().toISOString();
  const status = ({ name, image }: Container, running: boolean): object => ({
    name,
    image,
    imageID: image,
    ready: true,
    started: running,
    restartCount: 0,
    state: running
      ? { running: { startedAt: now } }
      : { terminated: { exitCode: 0, reason: "Completed", startedAt: now, finishedAt: now } },
  });
  return {
    phase: "Running",
    podIP: ip,
    podIPs: [{ ip }],
    startTime: now,
    conditions: ["PodScheduled", "Initialized", "ContainersReady", "Ready"].map((type) => ({
      type,
      status: "True",
      lastTransitionTime: now,
    })),
    containerStatuses: spec.containers.map((container) => status(container, true)),
    initContainerStatuses: spec.initContainers?.map((init) => status(init, init.restartPolicy === "Always")),
  };
}

function node(name: string): object {
  return {
    metadata: {
      name,
      labels: { "kubernetes.io/hostname": name, "kubernetes.io/os": "linux", "topology.kubernetes.io/zone": name },
    },
    spec: { podCIDR: POD_RANGE },
    status: { conditions: [{ type: "Ready", status: "True" }] },
  };
}
