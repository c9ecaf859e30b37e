/** An upgrade in a few lines, for a reviewer who would otherwise read thousands. */
import { describeObject, type Manifest } from "../kubernetes/manifest";
import { objectsAt } from "../overlay/paths";
import { configuredValue } from "../rotation/live";
import { LINKERD_CONFIG_MAP } from "./names";

/** One of a chart's objects as it runs, and as the chart now has it. */
export type Revision = readonly [live: Manifest, wanted: Manifest];

export const isSummarised = ({ kind, metadata }: Manifest): boolean =>
  kind === "Deployment" || kind === "DaemonSet" || (kind === "ConfigMap" && metadata.name === LINKERD_CONFIG_MAP);

function imagesOf(workload: Manifest): string[] {
  const containers = ["initContainers", "containers"].flatMap((list) =>
    objectsAt(workload, ["spec", "template", "spec", list]),
  );
  return [...new Set(containers.map(({ image }) => String(image)))].sort();
}

/** Undefined if neither the release nor an image changes. */
export function upgradeSummary(revisions: readonly Revision[]): string | undefined {
  const [from, to] =
    revisions.find(([{ kind }]) => kind === "ConfigMap")?.map((one) => configuredValue(one, "linkerdVersion")) ?? [];
  const rolling = revisions.filter(([live, wanted]) => imagesOf(live).join() !== imagesOf(wanted).join());
  const [before, after] = [0, 1].map((side) => new Set(revisions.flatMap((pair) => imagesOf(pair[side]!))));
  const only = (these: Set<string>, others: Set<string>): string =>
    [...these]
      .filter((image) => !others.has(image))
      .sort()
      .join(", ");
  const lines = [
    from !== to &&
      `Linkerd goes from ${from} to ${to}. Meshed workloads keep their proxies until \`meshwright restart\`.`,
    only(after!, before!) && `New images: ${only(after!, before!)}`,
    only(before!, after!) && `Former images: ${only(before!, after!)}`,
    rolling.length > 0 &&
      `These roll: ${rolling
        .map(([live]) => describeObject(live))
        .sort()
        .join(", ")}`,
  ];
  return lines.filter(Boolean).join("\n") || undefined;
}
