/** Turns a provider's settings into request options. Load it only when a cluster is read: the client is large. */
import { existsSync } from "node:fs";
import { Agent, type RequestOptions } from "node:https";
import { homedir } from "node:os";
import { delimiter, join } from "node:path";
import { quote } from "../../core/problems";

/** The settings of the Kubernetes provider that choose a cluster. */
export interface Connection {
  /** The text of a kubeconfig, or paths to some. */
  readonly kubeconfig?: string;
  readonly context?: string;
  readonly cluster?: string;
}

export interface Endpoint {
  readonly server: string;
  /** Fresh for each request, since a credential plugin's token may run out during an update. */
  options(): Promise<RequestOptions>;
}

/** Idle connections close soon, before a load balancer can drop them unnoticed. */
const CONNECTION_POOL = { keepAlive: true, maxSockets: 4, timeout: 2000 };

export async function endpointOf({ kubeconfig, context, cluster }: Connection): Promise<Endpoint> {
  const { KubeConfig } = await import("@kubernetes/client-node/dist/config.js");
  const load = (read: (config: InstanceType<typeof KubeConfig>) => void): InstanceType<typeof KubeConfig> => {
    const config = new KubeConfig();
    try {
      read(config);
    } catch {
      // The parser's message quotes the file, credentials and all.
      throw new Error("the kubeconfig cannot be parsed");
    }
    return config;
  };

  const lenient = { onInvalidEntry: "filter" } as const;
  const source = kubeconfig || process.env.KUBECONFIG || join(homedir(), ".kube", "config");
  const files = /[\n{]/.test(source)
    ? [load((config) => config.loadFromString(source, lenient))]
    : source
        .split(delimiter)
        .map((path) => path.replace(/^~(?=[/\\])/, homedir()))
        .filter((path) => existsSync(path))
        .map((path) => load((config) => config.loadFromFile(path, lenient)));
  if (files.length === 0 && process.env.KUBERNETES_SERVICE_HOST) files.push(load((config) => config.loadFromCluster()));
  if (files.length === 0) throw new Error("there is no kubeconfig");

  // As in kubectl, the first file to set something wins. The client's own merge refuses repeated names.
  const merged = new KubeConfig();
  merged.loadFromOptions({
    clusters: files.flatMap((file) => file.clusters),
    users: files.flatMap((file) => file.users),
    contexts: files.flatMap((file) => file.contexts).map((entry) => (cluster ? { ...entry, cluster } : entry)),
    currentContext: context || files.find((file) => file.currentContext)?.currentContext,
  });
  const server = merged.getCurrentCluster()?.server;
  if (!server) throw new Error(`the kubeconfig has no context ${quote(merged.currentContext ?? "")} with a cluster`);
  // The client makes an agent, and so a handshake, for each request. Only a proxy's or plain HTTP's has to stay.
  const isDirect = server.startsWith("https:") && !merged.getCurrentCluster()?.proxyUrl;
  const shared = isDirect && { agent: new Agent(CONNECTION_POOL) };
  return {
    server,
    async options() {
      const options: RequestOptions = { headers: {} };
      await merged.applyToHTTPSOptions(options);
      return { ...options, ...shared };
    },
  };
}
