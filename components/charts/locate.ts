/** Finding Linkerd's charts, and the arguments that Helm renders them with. */
import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import * as pulumi from "@pulumi/pulumi";
import type { OwnWebhooks } from "../../core/linkerd/chart-objects";
import {
  type ChartName,
  type ChartSettings,
  type ChartSource,
  isFolder,
  remoteChart,
} from "../../core/linkerd/chart-source";
import { type ChartInput, webhookEntries } from "../../core/linkerd/chart-values";
import type { LinkerdVersion } from "../../core/linkerd/version";
import { inProject } from "../files/manifests";
import type { Scope } from "../scope/scope";

/** A folder is relative to the project, and holds each chart unpacked or as `helm pull` saves it. */
export function locateChart(
  scope: Scope,
  name: ChartName,
  version: LinkerdVersion,
  settings: ChartSettings,
): ChartSource {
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
  const own: OwnWebhooks = Object.fromEntries(
    webhookEntries(given).map(([{ configuration, id }, entry]) => [configuration, { id, entry }]),
  );
  return { command: process.execPath, args: [join(__dirname, "post-render.js"), JSON.stringify(own)] };
}

/** What keeps the heartbeat's schedule the same from one update to the next. */
export function stackSeed(): string {
  return `${pulumi.getProject()}/${pulumi.getStack()}`;
}
