/** `meshwright restart` */
import { REASONS } from "../core/rotation/staleness";
import { type ClusterFlags, contextsOf, inCluster, titleOf } from "./clusters";
import { EXIT, print, printJson, table } from "./output";
import { nameOf, type Restarts, type RestartSettings, restartStale } from "./restarts";

type Found = Restarts | { error: string };

const WOULD = { rollout: "would roll out", evict: "would evict", none: "cannot" } as const;

/** One cluster after another, so that a fault shows in the first and spares the rest. */
export async function restartCommand(flags: ClusterFlags & RestartSettings): Promise<number> {
  const clusters: (Found & { context: string | null })[] = [];
  for (const context of contextsOf(flags)) {
    const found: Found = clusters.some((one) => "stopped" in one && one.stopped)
      ? { workloads: [], stopped: "an earlier cluster failed, so this one was not read" }
      : await inCluster(flags, context, (cluster) => restartStale(cluster, titleOf(context), flags));
    clusters.push({ context: context ?? null, ...found });
    if (!flags.json) print(...restartLines(titleOf(context), found));
  }
  if (flags.json) printJson({ clusters: clusters.map(published) });
  return Math.max(...clusters.map(exitCodeOf));
}

function published(found: Found): object {
  return "error" in found ? found : { ...found, workloads: found.workloads.map(({ blocksAs: _, ...one }) => one) };
}

function exitCodeOf(found: Found): number {
  if ("error" in found) return EXIT.couldNotTell;
  return found.stopped || found.workloads.some(({ result }) => result !== "restarted") ? EXIT.needsDoing : EXIT.well;
}

export function restartLines(title: string, found: Found): string[] {
  if ("error" in found) return [`${title}: could not tell: ${found.error}.`];
  const { workloads, stopped } = found;
  if (workloads.length === 0) return [`${title}: ${stopped ?? "nothing needs a restart"}.`];
  const rows = workloads.map((one) => [
    nameOf(one),
    String(one.pods),
    one.reasons.map((reason) => REASONS[reason]).join(", "),
    [one.result === "pending" ? WOULD[one.method] : one.result, one.note].filter(Boolean).join(": "),
  ]);
  const isListing = workloads.some(({ result }) => result === "pending");
  const last = stopped
    ? [`  Stopped: ${stopped}.`]
    : isListing
      ? ["  Nothing has changed. Add --yes to go ahead."]
      : [];
  return [`${title}:`, ...table(["WORKLOAD", "PODS", "BECAUSE OF", "RESULT"], rows), ...last];
}
