/** A Linkerd release: its milestone (2.minor), and the exact build where one was given. */
export interface LinkerdVersion {
  readonly text: string;
  /** The newest milestone that this release includes. */
  readonly minor: number;
  readonly patch?: number;
  /** The edge build without its prefix, such as `26.8.3`. Milestones from 2.15 on are edge builds too. */
  readonly edge?: string;
}

/** The first stable release (`2.14.1`) and the first edge build (`23.9.1`) with some behaviour. */
export interface Since {
  readonly stable: string;
  readonly edge: string;
}

export const DEFAULT_VERSION = "2.20";
const OLDEST_MINOR = 8;
const NEWEST_MINOR = 20;
/** The newest edge build that is known to come before the next milestone. */
const NEWEST_EDGE = "26.8.3";
const LAST_STABLE_MINOR = 14;

/** The edge build that each milestone was cut from. */
const MILESTONES: Readonly<Record<number, string>> = {
  8: "20.6.2",
  9: "20.11.1",
  10: "21.3.2",
  11: "21.9.5",
  12: "22.8.2",
  13: "23.4.1",
  14: "23.8.3",
  15: "24.2.4",
  16: "24.8.2",
  17: "24.11.8",
  18: "25.4.4",
  19: "25.10.7",
  20: "26.6.3",
};

export const VERSION_ADVICE =
  `use a milestone from "2.${OLDEST_MINOR}" to "2.${NEWEST_MINOR}" in quotes, ` +
  `or a release such as "stable-2.14.10" or "edge-26.8.3"`;

/** Reads `2.20`, `stable-2.14.10`, a vendor's `enterprise-2.18.2-fips` or `edge-26.8.3`; undefined for anything else. */
export function parseVersion(text: string): LinkerdVersion | undefined {
  // A vendor's suffix names a variant of the same release.
  const release = text.replace(/^([a-z]+-\d+\.\d+\.\d+)[-+][\w.-]+$/, "$1");
  const edge = /^edge-(\d\d\.\d{1,2}\.\d{1,2})$/.exec(release)?.[1];
  if (edge) {
    const milestone = Object.entries(MILESTONES).findLast(([, build]) => compareNumbers(edge, build) >= 0);
    return milestone && { text, minor: Number(milestone[0]), edge };
  }
  const [, minorText, patchText] = /^(?:stable-|enterprise-)?2\.(\d{1,2})(?:\.(\d{1,2}))?$/.exec(release) ?? [];
  const minor = Number(minorText);
  if (!(minor >= OLDEST_MINOR && minor <= NEWEST_MINOR)) return undefined;
  const patch = patchText === undefined ? undefined : Number(patchText);
  return { text, minor, patch, edge: minor > LAST_STABLE_MINOR ? MILESTONES[minor] : undefined };
}

/** As `parseVersion`, for text that has been validated. */
export function linkerdVersion(text: string = DEFAULT_VERSION): LinkerdVersion {
  const version = parseVersion(text);
  if (!version) throw new Error(`Unknown Linkerd version: ${VERSION_ADVICE}.`);
  return version;
}

/** A milestone without a patch number stands for its last patch release. */
export function has(version: LinkerdVersion, since: Since): boolean {
  return version.edge
    ? compareNumbers(version.edge, since.edge) >= 0
    : compareNumbers(`2.${version.minor}.${version.patch ?? 99}`, since.stable) >= 0;
}

/** `linkerd check` asks for the label on kube-system (`l5d-injection-disabled`) up to 2.15. */
export function checksKubeSystemLabel(version: LinkerdVersion): boolean {
  return !has(version, { stable: "2.16", edge: "24.3.4" });
}

/** Whether a milestone that this package does not know may come before this build. */
export function isPastKnown({ edge }: LinkerdVersion): boolean {
  return edge !== undefined && compareNumbers(edge, NEWEST_EDGE) > 0;
}

/** For sorting, oldest first. */
export function compareVersions(a: LinkerdVersion, b: LinkerdVersion): number {
  return a.minor - b.minor || compareNumbers(a.edge ?? "0", b.edge ?? "0");
}

/** Compares dotted numbers, as far as the first has parts. */
export function compareNumbers(a: string, b: string): number {
  const right = b.split(".").map(Number);
  const differences = a.split(".").map((part, index) => Number(part) - (right[index] ?? 0));
  return differences.find((difference) => difference !== 0) ?? 0;
}
