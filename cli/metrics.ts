/** What `status` found, in Prometheus' text format. */
import type { Health } from "../core/linkerd/health";
import { REASONS, type Reason } from "../core/rotation/staleness";
import { SECOND } from "../core/time";
import { EXIT } from "./output";

type Report = { readonly context: string | null; readonly verdict: keyof typeof EXIT } & (Health | { error: string });
type Sample = readonly [value: number, labels?: Readonly<Record<string, string>>];

/** Those of a cluster that was read: each one's help, and its samples. */
const GAUGES: Readonly<Record<string, readonly [string, (health: Health) => Sample[]]>> = {
  findings: [
    "How many things need doing.",
    ({ checks }) => Object.entries(checks).map(([check, amount]) => [amount, { check }]),
  ],
  unchecked: [
    "How many things were not checked, or could not be read.",
    (one) => [[one.unchecked.length + one.unread.length]],
  ],
  certificate_expiration_timestamp_seconds: [
    "When a certificate ends.",
    ({ certificates }) =>
      certificates.map(({ role, subject, fingerprint, notAfter }) => [
        Date.parse(notAfter) / SECOND,
        { role, subject, fingerprint },
      ]),
  ],
  rotation_phase: [
    "1 for the phase that a set of roots is in.",
    ({ rotation }) => Object.entries(rotation).map(([roots, { phase }]) => [1, { roots, phase }]),
  ],
  proxies: [
    "How many pods have a proxy.",
    ({ versions }) => Object.entries(versions.proxies).map(([version, pods]) => [pods, { version }]),
  ],
  workloads_to_restart: [
    "How many workloads must restart.",
    ({ workloads }) =>
      (Object.keys(REASONS) as Reason[]).map((reason) => [
        workloads.filter((one) => one.reasons.includes(reason)).length,
        { reason },
      ]),
  ],
};

export function metricsOf(reports: readonly Report[], now: Date): string[] {
  const gauge = (name: string, help: string, samplesOf: (report: Report) => Sample[]): string[] => [
    `# HELP meshwright_${name} ${help}`,
    `# TYPE meshwright_${name} gauge`,
    ...reports.flatMap((report) =>
      samplesOf(report).map(
        ([value, labels]) => `meshwright_${name}${braced({ context: report.context ?? "", ...labels })} ${value}`,
      ),
    ),
  ];
  return [
    ...gauge("status", "0 if all is well, 1 if something needs doing, 2 if it could not tell.", ({ verdict }) => [
      [EXIT[verdict]],
    ]),
    ...gauge("last_run_timestamp_seconds", "When it looked.", () => [[Math.floor(+now / SECOND)]]),
    ...Object.entries(GAUGES).flatMap(([name, [help, samplesOf]]) =>
      gauge(name, help, (report) => ("error" in report ? [] : samplesOf(report))),
    ),
  ];
}

/** Whoever may annotate a pod chooses a `version`. */
function braced(labels: Readonly<Record<string, string>>): string {
  const escaped = (value: string): string => value.replace(/\p{Cc}/gu, " ").replace(/["\\]/g, "\\$&");
  return `{${Object.entries(labels)
    .map(([name, value]) => `${name}="${escaped(value)}"`)
    .join()}}`;
}
