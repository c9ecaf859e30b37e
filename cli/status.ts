/** `meshwright status` */
import { examine } from "../cluster/examine";
import { inspect } from "../cluster/inspect";
import { type Readable, Reading } from "../cluster/reading";
import { type Health, healthOf } from "../core/linkerd/health";
import { count } from "../core/problems";
import { REASONS } from "../core/rotation/staleness";
import { describeDuration } from "../core/time";
import { type ClusterFlags, contextsOf, inCluster, titleOf } from "./clusters";
import { metricsOf } from "./metrics";
import { EXIT, print, printJson, progress, table } from "./output";

const MOST_ROWS = 50;

export const FORMATS = ["text", "json", "prometheus"] as const;

export interface StatusFlags extends ClusterFlags {
  readonly format: (typeof FORMATS)[number];
  /** False reads no Secret. */
  readonly secrets: boolean;
}

export async function status(flags: StatusFlags): Promise<number> {
  const reports = contextsOf(flags).map(async (context) => {
    const found = await inCluster(flags, context, (cluster) => healthIn(cluster, flags));
    return { context: context ?? null, verdict: verdictOf(found), ...found };
  });
  const clusters = await Promise.all(reports);
  const format = flags.json ? "json" : flags.format;
  if (format === "json") printJson({ clusters });
  else if (format === "prometheus") print(...metricsOf(clusters, new Date()));
  else print(clusters.map((one) => linesOf(titleOf(one.context ?? undefined), one).join("\n")).join("\n\n"));
  // Metrics have no place for a cause.
  for (const one of format === "prometheus" ? clusters : [])
    for (const line of "error" in one ? [one.error] : remarksOf(one))
      progress(`${titleOf(one.context ?? undefined)}: ${line.trim()}`);
  return Math.max(...clusters.map(({ verdict }) => EXIT[verdict]));
}

export async function healthIn(cluster: Readable, flags: Omit<StatusFlags, "format">): Promise<Health> {
  const reading = new Reading(cluster, flags.secrets);
  const sight = await inspect(reading, { ...flags, isBrief: true });
  return healthOf(sight, await examine(reading, sight, flags.trialNamespace));
}

function verdictOf(found: Health | { error: string }): keyof typeof EXIT {
  if ("error" in found || found.unread.length > 0) return "couldNotTell";
  return found.findings.length > 0 ? "needsDoing" : "well";
}

function linesOf(title: string, found: Health | { error: string }): string[] {
  if ("error" in found) return [`${title}: could not tell: ${found.error}.`];
  const { namespace, versions, certificates, rotation, workloads } = found;
  const proxies = Object.entries(versions.proxies).map(([version, pods]) => `${version} (${count(pods, "pod")})`);
  const rest = workloads.length - MOST_ROWS;
  const sections = [
    [
      `${title}: Linkerd ${versions.controlPlane ?? "of an unknown version"} in the namespace ${namespace}`,
      `  Proxies:  ${proxies.join(", ") || "none seen"}`,
      `  Rotation: trust anchors ${rotation.trustAnchors.phase}, webhook CAs ${rotation.webhookAuthorities.phase}`,
    ],
    table(
      ["CERTIFICATE", "ENDS", "LEFT", "SUBJECT"],
      certificates.map(({ role, signs, notAfter, state, subject }) => [
        signs === false ? `${role} (not signing)` : role,
        notAfter,
        state === "expired" ? state : describeDuration(Date.parse(notAfter) - Date.now()),
        subject,
      ]),
    ),
    [
      ...table(
        ["MUST RESTART", "PODS", "BECAUSE OF"],
        workloads
          .slice(0, MOST_ROWS)
          .map((one) => [
            `${one.kind}/${one.namespace}/${one.name}`,
            String(one.pods),
            one.reasons.map((reason) => REASONS[reason]).join(", "),
          ]),
      ),
      ...(rest > 0 ? [`  and ${count(rest, "more workload")}, which --json lists`] : []),
    ],
    remarksOf(found),
  ];
  return sections.filter((lines) => lines.length > 0).flatMap((lines, index) => (index > 0 ? ["", ...lines] : lines));
}

function remarksOf({ findings, unread, unchecked }: Health): string[] {
  const well = unchecked.length > 0 ? "  Nothing that was checked needs doing." : "  All is well.";
  return [
    ...findings.map((finding) => `  - ${finding}`),
    ...unread.map((cause) => `  ? Could not read: ${cause}.`),
    ...unchecked.map((what) => `  ? Not checked: ${what}.`),
    ...(findings.length + unread.length === 0 ? [well] : []),
  ];
}
