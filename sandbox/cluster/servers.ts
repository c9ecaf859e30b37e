import type { ChildProcess } from "node:child_process";
import { generateKeyPairSync, randomBytes } from "node:crypto";
import * as fs from "node:fs";
import * as path from "node:path";
import * as YAML from "yaml";
import { eventually } from "../eventually";
import { type Processes, hasEnded, lastLines } from "../processes";
import { Api, type Credentials } from "./api";
import { SERVICE_RANGE, freePort } from "./network";

const START_TIMEOUT_MS = 180_000;
/** etcd takes a socket's file name in this form, relative to its working directory. No port is opened. */
const ETCD_URL = "unix://localhost:2379";
const ETCD_PEER_URL = "unix://localhost:2380";

export interface ServerOptions {
  /** Runs its children in `dir`. */
  readonly processes: Processes;
  readonly programs: string;
  readonly dir: string;
  readonly kubeconfig: string;
  readonly contexts: readonly string[];
  /** The Unix socket to which the API server sends each connection to a Service. */
  readonly egressSocket: string;
}

/** Starts etcd, kube-apiserver and kube-controller-manager, and writes the kubeconfig. */
export async function startServers(options: ServerOptions): Promise<Api> {
  const { processes, programs, dir, kubeconfig } = options;
  const servers = new Map<string, ChildProcess>();
  const logFile = (name: string): string => path.join(dir, `${name}.log`);
  const log = (name: string): string => `${name}'s log ends:\n${lastLines(fs.readFileSync(logFile(name), "utf8"))}`;
  const start = (name: string, flags: Record<string, string | number | boolean>): void => {
    const args = Object.entries(flags).map(([flag, value]) => `--${flag}=${value}`);
    servers.set(name, processes.serve(path.join(programs, name), args, logFile(name)));
  };
  const waitFor = async (name: string, isReady: () => boolean | Promise<boolean>): Promise<void> => {
    const ended = (): string | undefined => [...servers].find(([, child]) => hasEnded(child))?.[0];
    await eventually(() => ended() ?? isReady(), START_TIMEOUT_MS).catch(() => {
      throw new Error(`${name} was not ready within ${START_TIMEOUT_MS / 1000} s. ${log(name)}`);
    });
    const failed = ended();
    if (failed) throw new Error(`${failed} stopped while the sandbox was starting. ${log(failed)}`);
  };

  const token = writeServerFiles(options);
  start("etcd", {
    "data-dir": "etcd",
    "listen-client-urls": ETCD_URL,
    "advertise-client-urls": ETCD_URL,
    "listen-peer-urls": ETCD_PEER_URL,
    "initial-advertise-peer-urls": ETCD_PEER_URL,
    "initial-cluster": `default=${ETCD_PEER_URL}`,
    "unsafe-no-fsync": true,
  });

  const port = await freePort();
  start("kube-apiserver", {
    "etcd-servers": ETCD_URL,
    "bind-address": "127.0.0.1",
    "advertise-address": "127.0.0.1",
    "secure-port": port,
    // The default one refuses a loopback address.
    "endpoint-reconciler-type": "none",
    "cert-dir": "certs",
    "token-auth-file": "tokens.csv",
    "authorization-mode": "RBAC",
    "service-account-issuer": "https://kubernetes.default.svc",
    "service-account-key-file": "service-accounts.key",
    "service-account-signing-key-file": "service-accounts.key",
    "service-cluster-ip-range": SERVICE_RANGE,
    "egress-selector-config-file": "egress.yaml",
    "allow-privileged": true,
    // It needs progress reports that etcd 3.4.16 lacks: a watch that names no version would time out.
    "feature-gates": "WatchList=false",
    // Only the node lifecycle controller would lift its taint.
    "disable-admission-plugins": "TaintNodesByCondition",
  });
  // The key is written after the certificate.
  await waitFor("kube-apiserver", () => fs.existsSync(path.join(dir, "certs", "apiserver.key")));
  const caPem = fs.readFileSync(path.join(dir, "certs", "apiserver.crt"), "utf8");
  const credentials = { server: `https://127.0.0.1:${port}`, caPem, token };
  fs.writeFileSync(kubeconfig, kubeconfigText(credentials, options.contexts), { mode: 0o600 });
  const api = new Api(credentials);
  await waitFor("kube-apiserver", async () => (await api.request("GET", "/readyz")).status === 200);

  start("kube-controller-manager", {
    kubeconfig,
    "leader-elect": false,
    "secure-port": 0,
    // The stand-in kubelet sends no heartbeats, so that controller would evict every pod.
    controllers: "*,-nodelifecycle",
    "service-account-private-key-file": "service-accounts.key",
    "root-ca-file": "certs/apiserver.crt",
    // It would otherwise create this folder under /usr.
    "flex-volume-plugin-dir": "volume-plugins",
    "kube-api-qps": 500,
    "kube-api-burst": 1000,
  });
  const hasAccount = async (namespace: string): Promise<boolean> =>
    (await api.get(`/api/v1/namespaces/${namespace}/serviceaccounts/default`)) !== undefined;
  await waitFor("kube-controller-manager", async () => (await hasAccount("default")) && hasAccount("kube-system"));
  return api;
}

/** Returns the administrator's token. */
function writeServerFiles({ dir, egressSocket }: ServerOptions): string {
  const write = (name: string, text: string): void => fs.writeFileSync(path.join(dir, name), text, { mode: 0o600 });
  const token = randomBytes(24).toString("hex");
  write("tokens.csv", `${token},admin,admin,system:masters\n`);
  const { privateKey } = generateKeyPairSync("ec", { namedCurve: "P-256" });
  write("service-accounts.key", privateKey.export({ type: "sec1", format: "pem" }).toString());
  const connection = { proxyProtocol: "HTTPConnect", transport: { uds: { udsName: egressSocket } } };
  write(
    "egress.yaml",
    YAML.stringify({
      apiVersion: "apiserver.k8s.io/v1beta1",
      kind: "EgressSelectorConfiguration",
      egressSelections: [{ name: "cluster", connection }],
    }),
  );
  return token;
}

/** The first context is the current one. */
function kubeconfigText({ server, caPem, token }: Credentials, contexts: readonly string[]): string {
  const cluster = { server, "certificate-authority-data": Buffer.from(caPem).toString("base64") };
  return YAML.stringify({
    apiVersion: "v1",
    kind: "Config",
    clusters: [{ name: "sandbox", cluster }],
    users: [{ name: "admin", user: { token } }],
    contexts: [...new Set(contexts)].map((name) => ({ name, context: { cluster: "sandbox", user: "admin" } })),
    "current-context": contexts[0],
  });
}
