import * as fs from "node:fs";
import * as path from "node:path";
import { PASSPHRASE } from "./stack-files";
import type { Toolchain } from "./toolchain";
import { CLUSTER_PROGRAMS } from "./toolchain/packages";

/** Settings that could lead a program to the user's own cluster or account, or away from loopback. */
const INHERITED_NEVER = /^(KUBE|PULUMI_|HELM_|ETCD|TF_|VAULT_|AWS_)|^(https?|all|no|ftp|grpc)_proxy$/i;

export function withoutUserSettings(env: NodeJS.ProcessEnv): NodeJS.ProcessEnv {
  return Object.fromEntries(Object.entries(env).filter(([name]) => !INHERITED_NEVER.test(name)));
}

/** Lays out a sandbox's folder, and returns the environment that confines programs to it. */
export function prepareEnvironment(dir: string, kubeconfig: string, toolchain: Toolchain): NodeJS.ProcessEnv {
  const folder = (...names: string[]): string => {
    fs.mkdirSync(path.join(dir, ...names), { recursive: true });
    return path.join(dir, ...names);
  };
  const link = (from: string, names: readonly string[], to: string): void =>
    names.forEach((name) => fs.symlinkSync(path.join(from, name), path.join(to, name)));

  // Links to single programs, because the rest of their folder could hide the user's own, such as `node`.
  const bin = folder("bin");
  const given = toolchain.hosts.map((host) => path.basename(host));
  const pulumiPrograms = fs
    .readdirSync(toolchain.pulumi)
    .filter((name) => name.startsWith("pulumi") && !given.includes(name));
  link(toolchain.pulumi, pulumiPrograms, bin);
  for (const host of toolchain.hosts) link(path.dirname(host), [path.basename(host)], bin);
  link(toolchain.cluster, CLUSTER_PROGRAMS, bin);
  // Pulumi skips a plugin whose folder is itself a link.
  for (const [plugin, from] of Object.entries(toolchain.plugins)) {
    link(from, fs.readdirSync(from), folder("pulumi", "plugins", plugin));
  }

  return {
    ...withoutUserSettings(process.env),
    PATH: [bin, ...toolchain.extras, path.dirname(process.execPath), process.env.PATH].join(path.delimiter),
    TMPDIR: folder("tmp"),
    KUBECONFIG: kubeconfig,
    KUBECACHEDIR: folder("kube-cache"),
    HELM_CACHE_HOME: folder("helm", "cache"),
    HELM_CONFIG_HOME: folder("helm", "config"),
    HELM_DATA_HOME: folder("helm", "data"),
    PULUMI_HOME: folder("pulumi"),
    PULUMI_BACKEND_URL: `file://${folder("state")}`,
    PULUMI_CONFIG_PASSPHRASE: PASSPHRASE,
    PULUMI_SKIP_UPDATE_CHECK: "true",
    PULUMI_DISABLE_AUTOMATIC_PLUGIN_ACQUISITION: "true",
    // Or the engine warns that the providers' versions differ from the SDKs'.
    ...(toolchain.builtProviders && { PULUMI_DEV: "true" }),
  };
}
