/** Finding Linkerd's charts, and the arguments that Helm renders them with. */
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import * as pulumi from "@pulumi/pulumi";
import { parseDocument } from "yaml";
import type { Settings } from "../../core/args/defaults";
import { ownWebhooks } from "../../core/linkerd/chart-objects";
import { type ChartName, type ChartSource, isFolder, remoteChart } from "../../core/linkerd/chart-source";
import type { ChartInput } from "../../core/linkerd/chart-values";
import type { Change } from "../../core/linkerd/upgrade";
import { parseVersion } from "../../core/linkerd/version";
import { inProject } from "../scope/provider";
import type { Scope } from "../scope/scope";

/** A folder is relative to the project, and holds each chart unpacked or as `helm pull` saves it. */
export function locateChart(scope: Scope, name: ChartName, { version, controlPlane: settings }: Settings): ChartSource {
  if (!isFolder(settings.charts)) return remoteChart(name, version, settings);
  const folder = inProject(settings.charts);
  if (existsSync(join(folder, name, "Chart.yaml"))) return { chart: join(folder, name) };
  const archives = existsSync(folder)
    ? readdirSync(folder).filter((file) => RegExp(`^${name}-\\d.*\\.tgz$`).test(file))
    : [];
  if (archives.length === 1) return { chart: join(folder, archives[0]!) };
  const message = `${JSON.stringify(folder)} must hold ${name}/Chart.yaml or one ${name}-*.tgz; it has ${archives.length} such archives`;
  scope.check(async () => [{ path: "charts", message }]);
  return { chart: folder };
}

/** The command that drops the webhook configurations, which the chart has no value to leave out. */
export function postRenderer(given: ChartInput): { command: string; args: string[] } {
  return { command: process.execPath, args: [join(__dirname, "post-render.js"), JSON.stringify(ownWebhooks(given))] };
}

/** What keeps the heartbeat's schedule the same from one update to the next. */
export function stackSeed(): string {
  return `${pulumi.getProject()}/${pulumi.getStack()}`;
}

/** The release that `linkerd-config` will name, as closely as that can be told without fetching the chart. */
export function releaseOf({ chart, version }: ChartSource, settings: Settings): Pick<Change, "wanted" | "isExact"> {
  const file = join(chart, "values.yaml");
  const shipped = existsSync(file) ? parseDocument(readFileSync(file, "utf8")).get("linkerdVersion") : undefined;
  const numbered = (version ?? /-(\d[\d.]*)\.tgz$/.exec(chart)?.[1])?.replace(/^20(?=\d\d\.)/, "edge-");
  const candidates = [settings.controlPlane.values.linkerdVersion, shipped, numbered];
  const [wanted] = candidates.flatMap((text) => parseVersion(String(text)) ?? []);
  return { wanted: wanted ?? settings.version, isExact: wanted !== undefined };
}
