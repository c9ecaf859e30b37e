import * as fs from "node:fs";
import * as path from "node:path";
import { entryPath } from "./cache";
import { cachedFolders, ensure } from "./install";
import { cluster, extras, providers, pulumi, tofuPlugins } from "./packages";

export interface Toolchain {
  /** The folder with etcd, kube-apiserver, kube-controller-manager and kubectl. */
  readonly cluster: string;
  /** The folder with the Pulumi CLI and its language hosts. */
  readonly pulumi: string;
  /** The paths of the language hosts in `LANGUAGE_HOSTS`, which take the place of those beside the CLI. */
  readonly hosts: readonly string[];
  /** Each provider's folder, by the name that it needs in a Pulumi home. */
  readonly plugins: Readonly<Record<string, string>>;
  /** Whether some provider was built here, and so reports another version than its SDK's. */
  readonly builtProviders: boolean;
  /** Where the extra tools are, or will be once `tool` has installed them. */
  readonly extras: readonly string[];
}

export type ToolName = keyof typeof extras;

/** Installs whatever a sandbox needs and the machine lacks. One package at a time: each Go build takes every core. */
export async function ensureToolchain(): Promise<Toolchain> {
  const hosts = givenHosts();
  const folders = { cluster: await ensure(cluster), pulumi: await ensure(pulumi) };
  const plugins: Record<string, string> = {};
  let builtProviders = false;
  for (const provider of providers) {
    const given = provider.name === KUBERNETES_PLUGIN ? givenProvider() : undefined;
    const folder = given ?? (await ensure(provider));
    plugins[provider.plugin] = folder;
    builtProviders ||= given !== undefined || folder.startsWith(entryPath(provider.name, provider.built.recipe));
  }
  return { ...folders, hosts, plugins, builtProviders, extras: Object.values(extras).flatMap(cachedFolders) };
}

const KUBERNETES_PLUGIN = "pulumi-resource-kubernetes";
const HOST_PREFIX = "pulumi-language-";

function givenProvider(): string | undefined {
  const folder = process.env.KUBERNETES_PROVIDER;
  if (!folder) return undefined;
  if (fs.existsSync(path.join(folder, KUBERNETES_PLUGIN))) return path.resolve(folder);
  throw new Error(`KUBERNETES_PROVIDER names ${folder}, which has no ${KUBERNETES_PLUGIN}. Correct it, or unset it.`);
}

function givenHosts(): string[] {
  const folder = process.env.LANGUAGE_HOSTS;
  if (!folder) return [];
  const hosts = fs.existsSync(folder) ? fs.readdirSync(folder).filter((name) => name.startsWith(HOST_PREFIX)) : [];
  if (hosts.length > 0) return hosts.map((name) => path.resolve(folder, name));
  throw new Error(`LANGUAGE_HOSTS names ${folder}, which has no ${HOST_PREFIX}* program. Correct it, or unset it.`);
}

/** The path of a program that only some tests need, installed on first use. From then on it is on a sandbox's PATH. */
export async function tool(name: ToolName): Promise<string> {
  if (!Object.hasOwn(extras, name)) throw new Error(`Unknown tool "${name}": use ${Object.keys(extras).join(", ")}.`);
  return path.join(await ensure(extras[name]), name);
}

/** The folder for `tofu init -plugin-dir`, with `registry.terraform.io/hashicorp/{helm,kubernetes,tls,random}`. */
export function tofuPluginDir(): Promise<string> {
  return ensure(tofuPlugins);
}
