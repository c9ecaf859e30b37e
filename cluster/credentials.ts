/** What a kubeconfig's user presents, in client-go's order of precedence. */
import { execFile } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import type { OutgoingHttpHeaders } from "node:http";
import { promisify } from "node:util";
import { readYaml } from "../core/yaml";
import { toBase64 } from "../core/kubernetes/manifest";
import { type ClusterEntry, contentOf, type ExecEntry, isOn, type Profile, type UserEntry } from "./kubeconfig";

export interface Presented {
  readonly headers: OutgoingHttpHeaders;
  readonly cert?: Buffer | string;
  readonly key?: Buffer | string;
}

interface PluginAnswer {
  readonly token?: string;
  readonly clientCertificateData?: string;
  readonly clientKeyData?: string;
  readonly expirationTimestamp?: string;
}

export class Credentials {
  private answer?: Promise<PluginAnswer>;

  constructor(private readonly profile: Profile) {}

  /** Ask for each request: a token file may change, and a plugin's token may run out, during an update. */
  async present(): Promise<Presented> {
    const { user } = this.profile;
    const cert = contentOf(user["client-certificate-data"], user["client-certificate"]);
    const key = cert && contentOf(user["client-key-data"], user["client-key"]);
    const own = authorizationOf(user);
    const plugin = user.exec && !own && !cert ? await this.fromPlugin(user.exec) : {};
    const authorization = own ?? (plugin.token && `Bearer ${plugin.token}`);
    return {
      headers: { ...(authorization && { authorization }), ...impersonationOf(user) },
      cert: cert ?? plugin.clientCertificateData,
      key: key ?? plugin.clientKeyData,
    };
  }

  /** Drops a plugin's answer that the server has refused. */
  forget(): void {
    this.answer = undefined;
  }

  private async fromPlugin(exec: ExecEntry): Promise<PluginAnswer> {
    const held = this.answer;
    const end = (await held)?.expirationTimestamp;
    if (end && Date.parse(end) <= Date.now() && held === this.answer) this.forget();
    return (this.answer ??= runPlugin(exec, this.profile.cluster));
  }
}

function authorizationOf({ token, tokenFile, username, password, ...user }: UserEntry): string | undefined {
  const filed = tokenFile && (!token || existsSync(tokenFile)) && readFileSync(tokenFile, "utf8").trim();
  const bearer = filed || token || user["auth-provider"]?.config?.["id-token"];
  if (bearer) return `Bearer ${bearer}`;
  return username ? `Basic ${toBase64(`${username}:${password ?? ""}`)}` : undefined;
}

function impersonationOf(user: UserEntry): OutgoingHttpHeaders {
  if (!user.as) return {};
  const extras = Object.entries(user["as-user-extra"] ?? {});
  return {
    "impersonate-user": user.as,
    ...(user["as-uid"] && { "impersonate-uid": user["as-uid"] }),
    ...(user["as-groups"] && { "impersonate-group": user["as-groups"] }),
    ...Object.fromEntries(extras.map(([name, values]) => [`impersonate-extra-${encodeURIComponent(name)}`, values])),
  };
}

async function runPlugin(exec: ExecEntry, cluster: ClusterEntry): Promise<PluginAnswer> {
  const { extensions, "certificate-authority": caFile, ...described } = cluster;
  const info = isOn(exec.provideClusterInfo) && {
    cluster: {
      ...described,
      "certificate-authority-data": contentOf(cluster["certificate-authority-data"], caFile)?.toString("base64"),
      config: extensions?.find(({ name }) => name === "client.authentication.k8s.io/exec")?.extension,
    },
  };
  const request = { apiVersion: exec.apiVersion, kind: "ExecCredential", spec: { interactive: false, ...info } };
  const own = Object.fromEntries((exec.env ?? []).map(({ name, value }) => [name, value]));
  const env = { ...process.env, ...own, KUBERNETES_EXEC_INFO: JSON.stringify(request) };

  const running = promisify(execFile)(exec.command, exec.args ?? [], { env });
  running.child.stdin?.end();
  const { stdout } = await running.catch(({ code, stderr }: { code: unknown; stderr: string }) => {
    // Node's own message would list the arguments, which may hold a secret.
    const cause = code === "ENOENT" ? `is not installed. ${exec.installHint ?? ""}` : `failed: ${stderr}`;
    throw new Error(`the credential plugin ${exec.command} ${cause.trim()}`);
  });
  const { status } = (readYaml(stdout, { lenient: true }) ?? {}) as { status?: PluginAnswer };
  if (status?.token || status?.clientKeyData) return status;
  throw new Error(`the credential plugin ${exec.command} gave no token or certificate`);
}
