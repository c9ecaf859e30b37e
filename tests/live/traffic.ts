/** A meshed client that keeps calling a meshed server, which admits only mTLS. */
import assert from "node:assert/strict";
import { createInterface } from "node:readline";
import { eventually } from "../../sandbox";

export const NAMESPACE = "meshwright-live";
const IMAGE = process.env.LIVE_IMAGE || "busybox:1.37";
const MOST_REQUESTS = 100_000;
/** Not the probe's path, which Linkerd lets anyone call. */
export const call = (service = "server") =>
  `wget -q -O /dev/null http://${service}.${NAMESPACE}.svc.cluster.local:8080/data 2>&1`;

const SERVE = "echo ok >/tmp/ready; echo data >/tmp/data; trap 'exit 0' TERM; httpd -f -p 8080 -h /tmp & wait";
const loop = (service) => `n=0; trap 'n=${MOST_REQUESTS}' TERM
  while [ $n -lt ${MOST_REQUESTS} ]; do n=$((n+1)); if why=$(${call(service)}); then echo ok; else echo failed $why; fi; sleep 0.1; done`;

export const container = (script, more = {}) => ({
  name: "main",
  image: IMAGE,
  imagePullPolicy: "IfNotPresent",
  command: ["sh", "-c", script],
  ...more,
});
const MESHED = { "linkerd.io/inject": "enabled", "config.linkerd.io/default-inbound-policy": "all-authenticated" };
/** Before 2.20 a proxy is no native sidecar, and would stop while its own pod still calls or serves. */
const PROXY_ENDS_LAST = { "config.alpha.linkerd.io/proxy-wait-before-exit-seconds": "9" };

export function deployment(name, main, nodeSelector) {
  const template = {
    metadata: { labels: { app: name }, annotations: { ...MESHED, ...PROXY_ENDS_LAST } },
    spec: { containers: [main], nodeSelector },
  };
  const spec = { selector: { matchLabels: { app: name } }, template };
  return { apiVersion: "apps/v1", kind: "Deployment", metadata: { name }, spec };
}

export class Traffic {
  /** Each request's outcome, from every client pod that there has been. */
  private readonly outcomes = [];
  private readonly followed = new Set();

  constructor(private readonly cluster) {}

  async start(nodeSelector = {}) {
    await this.startServer(nodeSelector);
    await this.startClient(nodeSelector);
  }

  async startServer(nodeSelector = {}, labels = {}) {
    const { kubectl } = this.cluster;
    const server = container(SERVE, {
      ports: [{ containerPort: 8080 }],
      readinessProbe: { httpGet: { path: "/ready", port: 8080 }, periodSeconds: 2 },
      // Until its callers have heard that it is going.
      lifecycle: { preStop: { exec: { command: ["sleep", "8"] } } },
    });
    const spec = { selector: { app: "server" }, ports: [{ port: 8080 }] };
    await kubectl(`create namespace ${NAMESPACE}`);
    await kubectl(`-n ${NAMESPACE} create -f -`, {
      apiVersion: "v1",
      kind: "Service",
      metadata: { name: "server", labels },
      spec,
    });
    await kubectl(`-n ${NAMESPACE} create -f -`, deployment("server", server, nodeSelector));
    await this.settled(NAMESPACE);
  }

  async startClient(nodeSelector = {}, service = "server") {
    await this.cluster.kubectl(
      `-n ${NAMESPACE} create -f -`,
      deployment("client", container(loop(service)), nodeSelector),
    );
    await this.settled(NAMESPACE);
  }

  /** Waits until a namespace's rollouts are over and its old pods are gone, and follows any new client. */
  async settled(namespace) {
    await this.cluster.kubectl(`-n ${namespace} rollout status deployment --timeout=5m`);
    await this.follow();
    await eventually(
      async () => (await this.pods(namespace)).every(({ metadata }) => !metadata.deletionTimestamp),
      120_000,
    );
  }

  /** Counts the requests of each new client, from its first. */
  async follow() {
    for (const { metadata, status } of await this.pods(NAMESPACE)) {
      const { name, labels, deletionTimestamp } = metadata;
      const hasStarted = status.containerStatuses?.some((one) => one.name === "main" && one.started);
      if (labels?.app !== "client" || !hasStarted || deletionTimestamp || this.followed.has(name)) continue;
      this.followed.add(name);
      const logs = this.cluster.spawn("kubectl", ["-n", NAMESPACE, "logs", "--follow", name, "-c", "main"]);
      createInterface(logs.stdout).on("line", (line) => this.outcomes.push(line));
      // The API server's first call to a restarted kubelet can fail.
      logs.once("exit", (code) => code && this.followed.delete(name));
    }
  }

  async pods(namespace) {
    return JSON.parse(await this.cluster.kubectl(`-n ${namespace} get pods -o json`)).items;
  }

  async restart(...names) {
    for (const name of names) {
      await this.cluster.kubectl(`-n ${NAMESPACE} rollout restart deployment/${name}`);
      await this.settled(NAMESPACE);
    }
  }

  /** The requests since the last call. It waits for some more first, so that a stalled client cannot pass. */
  async take(more = 20) {
    const seen = this.outcomes.length;
    await eventually(async () => (await this.follow(), this.outcomes.length >= seen + more), 120_000);
    const outcomes = this.outcomes.splice(0);
    return { total: outcomes.length, failures: outcomes.filter((line) => line !== "ok") };
  }

  /** What a caller without a proxy is told. */
  async unmeshedAnswer() {
    const { kubectl } = this.cluster;
    const spec = { restartPolicy: "Never", containers: [container(`${call()}; true`)] };
    await kubectl(`-n ${NAMESPACE} create -f -`, { apiVersion: "v1", kind: "Pod", metadata: { name: "plain" }, spec });
    await kubectl(`-n ${NAMESPACE} wait pod/plain --for=jsonpath={.status.phase}=Succeeded --timeout=2m`);
    const answer = await kubectl(`-n ${NAMESPACE} logs plain`);
    await kubectl(`-n ${NAMESPACE} delete pod plain`);
    return answer;
  }

  /** Sends objects through each of the three webhooks, in a dry run. */
  async admit(times = 1) {
    const metadata = { name: `probe.${NAMESPACE}.svc.cluster.local` };
    const items = [
      {
        apiVersion: "v1",
        kind: "Pod",
        metadata: { name: "probe", annotations: MESHED },
        spec: { containers: [container("")] },
      },
      { apiVersion: "linkerd.io/v1alpha2", kind: "ServiceProfile", metadata, spec: {} },
      {
        apiVersion: "policy.linkerd.io/v1alpha1",
        kind: "MeshTLSAuthentication",
        metadata,
        spec: { identities: ["*"] },
      },
    ];
    const list = { apiVersion: "v1", kind: "List", items: Array(times).fill(items).flat() };
    const admitted = await this.cluster.kubectl(`-n ${NAMESPACE} create --dry-run=server -o json -f -`, list);
    assert.equal(admitted.match(/"linkerd.io\/proxy-version"/g)?.length, times);
  }
}
