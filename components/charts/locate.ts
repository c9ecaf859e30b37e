/** Finding Linkerd's charts, and the arguments that Helm renders them with. */
import { createHash } from "node:crypto";
import { existsSync, readdirSync, readFileSync, statSync } from "node:fs";
import { isAbsolute, join } from "node:path";
import type * as k8s from "@pulumi/kubernetes";
import * as pulumi from "@pulumi/pulumi";
import type { ArgPath } from "../../core/args/paths";
import {
  type ChartName,
  type ChartRelease,
  type ChartSettings,
  type ChartSource,
  isFolder,
  namesInFolder,
  remoteChart,
  SOURCE_ARGS,
} from "../../core/linkerd/chart-source";
import type { Values } from "../../core/linkerd/chart-values";
import { type LinkerdVersion, parseVersion } from "../../core/linkerd/version";
import { readYaml } from "../../core/yaml";
import { inProject } from "../run/engine";
import type { Scope } from "../scope/scope";

/** A folder is relative to the project, and holds each chart unpacked or as `helm pull` saves it. */
export function locateChart(
  scope: Scope,
  role: ChartName,
  version: LinkerdVersion,
  settings: ChartSettings,
  { args = SOURCE_ARGS as readonly ArgPath[], path = "charts" as ArgPath } = {},
): ChartSource {
  const needed = isFolder(settings.charts)
    ? args.filter((arg) => /name$/i.test(arg))
    : [...args, "linkerdVersion" as const];
  if (scope.marks.hasNoStandIn(...needed)) return { chart: pulumi.runtime.unknownValue };
  if (!isFolder(settings.charts)) return remoteChart(role, version, settings);

  const folder = inProject(settings.charts);
  const names = namesInFolder(role, settings);
  const unpacked = names.find((name) => existsSync(join(folder, name, "Chart.yaml")));
  if (unpacked) return { chart: join(folder, unpacked) };
  const files = existsSync(folder) ? readdirSync(folder) : [];
  const archivesOf = (name: string): string[] =>
    files.filter((file) => file.startsWith(name) && /^-\d.*\.tgz$/.test(file.slice(name.length)));
  const archives = names.map(archivesOf).find((found) => found.length > 0) ?? [];
  scope.gate.declare("chartFolder", { path, folder, name: names[0]!, archives });
  return { chart: archives.length === 1 ? join(folder, archives[0]!) : pulumi.runtime.unknownValue };
}

/** A repository's URL may hold a password. */
export function chartInputs(
  { marks }: Scope,
  { chart, version, repositoryOpts }: ChartSource,
  args: readonly ArgPath[] = SOURCE_ARGS,
): k8s.helm.v4.ChartArgs {
  if (!marks.isSecret(...args)) return { chart, version, repositoryOpts };
  return { chart: pulumi.secret(chart), version, repositoryOpts: repositoryOpts && pulumi.secret(repositoryOpts) };
}

/** A local chart's files, or a remote one's address without its password. A range of versions has none. */
export function fingerprintOf({ chart, version, repositoryOpts }: ChartSource): string | undefined {
  if (!isAbsolute(chart)) {
    const address = `${repositoryOpts?.repo ?? ""} ${chart}`.replace(/\/\/[^/]*@/, "//");
    return /^v?\d+\.\d+\.\d+([-+][\w.+-]+)?$/.test(version ?? "") ? `${address} ${version}` : undefined;
  }
  const hash = createHash("sha256");
  for (const name of statSync(chart).isFile()
    ? [""]
    : readdirSync(chart, { recursive: true, encoding: "utf8" }).sort()) {
    const file = join(chart, name);
    if (statSync(file, { throwIfNoEntry: false })?.isFile()) hash.update(`${name}\0`).update(readFileSync(file));
  }
  return hash.digest("hex");
}

/** What keeps the heartbeat's schedule the same from one update to the next. */
export function stackSeed(): string {
  return `${pulumi.getProject()}/${pulumi.getStack()}`;
}

/** The `values.yaml` of a chart that is unpacked in a folder. */
export function ownValuesOf({ chart }: ChartSource): Values | undefined {
  const file = join(chart, "values.yaml");
  return existsSync(file) ? (readYaml(readFileSync(file, "utf8"), { lenient: true }) as Values) : undefined;
}

export function releaseOf(source: ChartSource, given: LinkerdVersion, values: Values): ChartRelease {
  const { chart, version } = source;
  const named = ownValuesOf(source)?.linkerdVersion;
  const numbered = (version ?? /-(\d[\d.]*)\.tgz$/.exec(chart)?.[1])?.replace(/^20(?=\d\d\.)/, "edge-");
  const shipped = parseVersion(String(named)) ?? parseVersion(String(numbered));
  const wanted = parseVersion(String(values.linkerdVersion)) ?? shipped;
  return { wanted: wanted ?? given, isExact: wanted !== undefined, shipped };
}
