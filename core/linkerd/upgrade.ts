/** Which changes of release Linkerd supports, and what each release needs of the cluster. */
import { count, type Problem, quote, when } from "../problems";
import type { Proxy } from "../rotation/proxies";
import { restartCommands } from "../rotation/words";
import type { ChartRelease } from "./chart-source";
import { compareNumbers, compareVersions, isPastKnown, type LinkerdVersion, parseVersion } from "./version";

export type VersionJump = Readonly<Record<"from" | "to", string>>;

type Range = readonly [oldest: string, newest: string];

/** By milestone, from Linkerd's documentation and its charts' own minimums. 2.14 names no range of the Gateway API. */
const SUPPORTED: Readonly<Record<number, { Kubernetes: Range; "the Gateway API"?: Range }>> = {
  14: { Kubernetes: ["1.21", "1.28"] },
  15: { Kubernetes: ["1.22", "1.29"], "the Gateway API": ["0.7", "1.1.1"] },
  16: { Kubernetes: ["1.22", "1.29"], "the Gateway API": ["0.7", "1.1.1"] },
  17: { Kubernetes: ["1.22", "1.31"], "the Gateway API": ["0.7", "1.1.1"] },
  18: { Kubernetes: ["1.23", "1.32"], "the Gateway API": ["1.1.1", "1.2.1"] },
  19: { Kubernetes: ["1.23", "1.35"], "the Gateway API": ["1.1.1", "1.2.1"] },
  20: { Kubernetes: ["1.31", "1.35"], "the Gateway API": ["1.2.1", "1.5.1"] },
};

/** Versions as the cluster gives them. The Gateway API's is left out where the chart brings its own. */
export type Platform = Partial<Record<keyof (typeof SUPPORTED)[number], string>>;

export interface Change extends ChartRelease {
  /** What the running Linkerd calls itself. Undefined for a first install. */
  readonly tag?: string;
  /** Undefined for a first install, and for a tag that names no release. */
  readonly running?: LinkerdVersion;
  readonly allowed?: VersionJump;
}

/** Linkerd has had a milestone about this often. */
const MONTHS_PER_MILESTONE = 6;

const milestone = (minor: number): string => `2.${minor}`;

function isAllowed({ tag, running, wanted, allowed }: Change): boolean {
  const names = (version?: LinkerdVersion): string[] => (version ? [version.text, milestone(version.minor)] : []);
  return allowed !== undefined && [tag, ...names(running)].includes(allowed.from) && names(wanted).includes(allowed.to);
}

/** Whether judging the change takes a look at the pods. */
export function risesToNextMilestone(change: Change): boolean {
  return change.running?.minor === change.wanted.minor - 1 && !isAllowed(change);
}

export function judgeChange(
  change: Change,
  platform: Platform,
  proxies: readonly Proxy[],
): { problems: Problem[]; warnings: string[]; doubt?: string } {
  const { running, wanted } = change;
  const outside = Object.entries(SUPPORTED[wanted.minor] ?? {}).flatMap(([part, [oldest, newest]]) => {
    const actual = /\d+(\.\d+)+/.exec(platform[part as keyof Platform] ?? "")?.[0];
    const isOlder = actual !== undefined && compareNumbers(actual, oldest) < 0;
    // Only as many parts as the limit has: 1.35 takes in 1.35.2.
    if (!actual || (!isOlder && compareNumbers(newest, actual) >= 0)) return [];
    const fault = `Linkerd ${milestone(wanted.minor)} supports ${part} ${oldest} to ${newest}, and the cluster has ${actual}.`;
    return [{ fault, fix: isOlder && `Upgrade ${part} to ${oldest} first.` }];
  });
  // A cluster that is too new is better off after an upgrade than before, and one that does not change must still renew.
  const blocking = outside.filter(({ fix }) => fix && running && running.minor < wanted.minor && !isAllowed(change));
  const faults =
    running && !isAllowed(change)
      ? [stepFault(change, running, proxies), ...blocking.map(({ fault, fix }) => `${fault} ${fix}`)]
      : [];
  const override = `To go ahead regardless, set allowJump to { from: ${JSON.stringify(running?.text ?? change.tag)}, to: "${wanted.text}" }.`;
  const doubt = isAllowed(change) ? undefined : doubtOf(change, proxies);
  return {
    doubt: doubt && `${doubt}, so the change to ${wanted.text} cannot be checked.\n${override}`,
    problems: faults.flatMap((fault) => when(fault, "linkerdVersion", `${fault}\n${override}`)),
    warnings: outside.filter((one) => !blocking.includes(one)).map(({ fault }) => fault),
  };
}

/** Why it cannot be told how many milestones the change crosses. */
function doubtOf({ tag, running, wanted }: Change, proxies: readonly Proxy[]): string | undefined {
  if (!running) return tag && `the running Linkerd calls itself ${quote(tag)}, which names no known release`;
  const month = ({ edge = "0.0" }: LinkerdVersion): number =>
    Number(edge.split(".")[0]) * 12 + Number(edge.split(".")[1]);
  const months = month(wanted) - month(running);
  if (isPastKnown(wanted) && (running.minor < wanted.minor || months > MONTHS_PER_MILESTONE))
    return `the cluster runs ${running.text}, and this package does not know which milestones follow ${milestone(wanted.minor)}`;
  const custom = proxies.find(({ version }) => version && !parseVersion(version));
  return (
    custom &&
    `a pod of ${custom.workload.namespace}/${custom.workload.name} has the proxy ${quote(custom.version)}, which names no known release`
  );
}

function stepFault(
  { wanted, isExact }: Change,
  running: LinkerdVersion,
  proxies: readonly Proxy[],
): string | undefined {
  const jump = `the cluster runs ${running.text}, and the chart is ${wanted.text}`;
  const patches = (wanted.patch ?? Infinity) < (running.patch ?? -Infinity) && wanted.minor === running.minor;
  if (wanted.minor < running.minor || (isExact && (compareVersions(wanted, running) < 0 || patches))) {
    return `${jump}. Linkerd does not support a downgrade: use ${running.text} or later.`;
  }
  if (wanted.minor > running.minor + 1) {
    const steps = Array.from({ length: wanted.minor - running.minor }, (_, index) =>
      milestone(running.minor + index + 1),
    );
    return `${jump}. Upgrade one milestone in each update, and restart the meshed workloads in between: ${steps.join(", ")}.`;
  }
  const lagging = proxies.filter(({ version }) => (parseVersion(version ?? "")?.minor ?? Infinity) < wanted.minor - 1);
  if (lagging.length === 0) return undefined;
  return (
    `the proxies of ${count(lagging.length, "pod")} would be more than one milestone behind ${wanted.text}. ` +
    `Restart these workloads first, which gives them ${running.text}:\n${restartCommands(lagging.map(({ workload }) => workload))}`
  );
}
