/** Finding Linkerd's charts, and the arguments that Helm renders them with. */
import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import * as pulumi from "@pulumi/pulumi";
import type { Settings } from "../../core/args/defaults";
import { ownWebhooks } from "../../core/linkerd/chart-objects";
import { type ChartName, type ChartSource, isFolder, remoteChart } from "../../core/linkerd/chart-source";
import type { ChartInput } from "../../core/linkerd/chart-values";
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
