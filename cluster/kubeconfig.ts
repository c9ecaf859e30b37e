/** Chooses the cluster and user that the Kubernetes provider does, by the rules of client-go's `clientcmd`. */
import { existsSync, readFileSync } from "node:fs";
import { homedir } from "node:os";
import { basename, delimiter, dirname, join, resolve } from "node:path";
import { readYaml } from "../core/yaml";
import { isRecord } from "../core/kubernetes/manifest";
import { quote } from "../core/problems";
import { decodeText } from "../core/text";
import { ClusterError } from "./cluster";

/** The settings of the Kubernetes provider that choose a cluster. */
export interface Connection {
  /** One kubeconfig, as a path, text or an object. Without it, `KUBECONFIG` or `~/.kube/config` is used. */
  readonly kubeconfig?: string | object;
  readonly context?: string;
  readonly cluster?: string;
}

/** What was given as a kubeconfig is neither one's path nor its text. */
export class NoKubeconfigError extends ClusterError {}

export interface ClusterEntry {
  server: string;
  "certificate-authority"?: string;
  "certificate-authority-data"?: string;
  "insecure-skip-tls-verify"?: boolean | string;
  "tls-server-name"?: string;
  "proxy-url"?: string;
  extensions?: { name: string; extension: unknown }[];
}

export interface UserEntry {
  token?: string;
  tokenFile?: string;
  username?: string;
  password?: string;
  "client-certificate"?: string;
  "client-certificate-data"?: string;
  "client-key"?: string;
  "client-key-data"?: string;
  "auth-provider"?: { config?: { "id-token"?: string } };
  exec?: ExecEntry;
  as?: string;
  "as-uid"?: string;
  "as-groups"?: string[];
  "as-user-extra"?: Record<string, string[]>;
}

export interface ExecEntry {
  apiVersion: string;
  command: string;
  args?: string[];
  env?: { name: string; value: string }[];
  installHint?: string;
  provideClusterInfo?: boolean | string;
}

export interface Profile {
  readonly cluster: ClusterEntry;
  readonly user: UserEntry;
  /** Undefined for a pod's own account. */
  readonly context?: { name: string; cluster: string; namespace?: string };
}

interface Kubeconfig {
  "current-context"?: string;
  contexts?: { name: string; context?: { cluster?: string; user?: string; namespace?: string } }[];
  clusters?: { name: string; cluster?: ClusterEntry }[];
  users?: { name: string; user?: UserEntry }[];
}

export type Source = { readonly path: string } | { readonly text: string };

/** Undefined where the environment names the files. */
export function sourceOf({ kubeconfig }: Connection): Source | undefined {
  if (!kubeconfig) return undefined;
  if (typeof kubeconfig !== "string") return { text: JSON.stringify(kubeconfig) };
  const path = kubeconfig.replace(/^~(?=\/)/, homedir());
  return existsSync(path) ? { path } : { text: kubeconfig };
}

export function profileOf(connection: Connection): Profile {
  const source = sourceOf(connection);
  const files = source ? [read(source)] : ambientPaths().map((path) => anchored(read({ path }), dirname(path)));
  // The first file to set something wins.
  const contextName = connection.context || files.find((file) => file["current-context"])?.["current-context"];
  const context = files.flatMap((file) => file.contexts ?? []).find(({ name }) => name === contextName)?.context;
  const clusterName = connection.cluster || context?.cluster;
  const cluster = files.flatMap((file) => file.clusters ?? []).find(({ name }) => name === clusterName)?.cluster;
  const user = files.flatMap((file) => file.users ?? []).find(({ name }) => name === context?.user)?.user ?? {};

  if (contextName && !context) throw new ClusterError(`the kubeconfig has no context ${quote(contextName)}`);
  const chosen = { name: contextName ?? "", cluster: clusterName!, namespace: context?.namespace || undefined };
  if (cluster?.server) return { cluster, user, context: chosen };
  if (!source && process.env.KUBERNETES_SERVICE_HOST) return podProfile();
  throw new ClusterError(files.length > 0 ? "the kubeconfig names no cluster" : "there is no kubeconfig");
}

/** Go reads YAML 1.1, which has more words for true. */
export function isOn(flag: boolean | string | undefined): boolean {
  return /^(true|yes|y|on)$/i.test(String(flag));
}

/** The `-data` form of a field, or else the file that it names. */
export function contentOf(data: string | undefined, file: string | undefined): Buffer | undefined {
  return data ? Buffer.from(data, "base64") : file ? readFileSync(file) : undefined;
}

function ambientPaths(): string[] {
  const listed = process.env.KUBECONFIG?.split(delimiter).filter(Boolean) ?? [];
  return (listed.length > 0 ? listed : [join(homedir(), ".kube", "config")]).filter((path) => existsSync(path));
}

function read(source: Source): Kubeconfig {
  let config: unknown;
  try {
    const text = "path" in source ? decodeText(readFileSync(source.path)) : source.text;
    config = readYaml(text, { lenient: true });
  } catch {
    // A file that cannot be opened or decoded is reported below.
  }
  if (isRecord(config)) return config;
  if ("path" in source) throw new ClusterError(`${source.path} cannot be read as a kubeconfig`);
  throw new NoKubeconfigError(
    "the provider's kubeconfig is neither a file nor a kubeconfig's text. " +
      'If KUBECONFIG lists several files, give the provider kubeconfig: "", which makes it merge them',
  );
}

/** Only in the files that the environment names do relative paths start at the file. */
function anchored(config: Kubeconfig, folder: string): Kubeconfig {
  const anchor = <K extends string>(entry: Partial<Record<K, string>> | undefined, ...keys: K[]): void => {
    for (const key of keys) if (entry?.[key]) entry[key] = resolve(folder, entry[key]);
  };
  for (const { cluster } of config.clusters ?? []) anchor(cluster, "certificate-authority");
  for (const { user } of config.users ?? []) {
    anchor(user, "client-certificate", "client-key", "tokenFile");
    if (user?.exec?.command && basename(user.exec.command) !== user.exec.command) anchor(user.exec, "command");
  }
  return config;
}

function podProfile(): Profile {
  const { KUBERNETES_SERVICE_HOST: host = "", KUBERNETES_SERVICE_PORT: port } = process.env;
  const account = "/var/run/secrets/kubernetes.io/serviceaccount";
  const server = `https://${host.includes(":") ? `[${host}]` : host}:${port}`;
  return { cluster: { server, "certificate-authority": `${account}/ca.crt` }, user: { tokenFile: `${account}/token` } };
}
