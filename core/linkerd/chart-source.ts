import { type Problem, under, when } from "../problems";
import { has, type LinkerdVersion } from "./version";

export const CRDS_CHART = "linkerd-crds";
export const CONTROL_PLANE_CHART = "linkerd-control-plane";
export const VIZ_CHART = "linkerd-viz";
export const CNI_CHART = "linkerd2-cni";
export const MULTICLUSTER_CHART = "linkerd-multicluster";
export type ExtensionChartName = typeof VIZ_CHART | typeof CNI_CHART | typeof MULTICLUSTER_CHART;
export type ChartName = typeof CRDS_CHART | typeof CONTROL_PLANE_CHART | ExtensionChartName;

export const UPSTREAM = "https://helm.linkerd.io";
const OLDEST_MINOR = 14;

export interface ChartSettings {
  readonly charts?: string;
  readonly chartName?: string;
  readonly crdsChartName?: string;
  readonly chartVersion?: string;
  readonly crdsChartVersion?: string;
}

/** A chart as Helm is told to find it. */
export interface ChartSource {
  readonly chart: string;
  readonly version?: string;
  readonly repositoryOpts?: { repo: string };
}

/** The args that say where the control plane's charts are. */
export const SOURCE_ARGS = ["charts", "chartName", "crdsChartName", "chartVersion", "crdsChartVersion"] as const;

/** Which release a chart belongs to, as closely as that can be told without fetching it. */
export interface ChartRelease {
  /** The release that `linkerd-config` will name. */
  readonly wanted: LinkerdVersion;
  /** False where `wanted` tells only the chart's milestone, and not its build. */
  readonly isExact: boolean;
  /** What the chart itself says, whatever its values are set to. */
  readonly shipped?: LinkerdVersion;
}

export function isFolder(charts: string | undefined): charts is string {
  return charts !== undefined && !/^(https?|oci):\/\//.test(charts);
}

/** Patch releases after 2.14 are vendors' builds, which Linkerd's own repository does not have. */
function isVendorBuild({ minor, patch, text }: LinkerdVersion): boolean {
  return text.startsWith("enterprise-") || (minor > OLDEST_MINOR && patch !== undefined);
}

/** The charts of an edge build carry its number from here on. Earlier ones counted on their own. */
const NUMBERED_BY_BUILD = { stable: "2.16", edge: "24.3.1" };

/** Each chart's number in 2.15, and in a patch release of 2.14. */
const OWN_NUMBERS: Readonly<Record<ChartName, readonly [string, (patch: number) => string]>> = {
  [CRDS_CHART]: ["1.9.4-edge", () => "1.8.0"],
  [CONTROL_PLANE_CHART]: ["1.18.10-edge", (patch) => (patch === 0 ? "1.15.0" : `1.16.${patch + 1}`)],
  [VIZ_CHART]: ["30.14.10-edge", (patch) => (patch === 0 ? "30.11.0" : `30.12.${patch + 1}`)],
  [CNI_CHART]: ["30.13.3-edge", (patch) => (patch === 0 ? "30.11.0" : `30.12.${patch < 9 ? 1 : 2}`)],
  [MULTICLUSTER_CHART]: ["30.12.19-edge", (patch) => (patch === 0 ? "30.10.0" : `30.11.${patch + 1}`)],
};

function publishedVersion(name: ChartName, version: LinkerdVersion): string | undefined {
  const { edge, patch = 10 } = version;
  const [in215, in214] = OWN_NUMBERS[name];
  if (isVendorBuild(version)) return undefined;
  if (has(version, NUMBERED_BY_BUILD)) return `20${edge}`;
  if (edge) return edge === "24.2.4" ? in215 : undefined;
  return in214(patch);
}

const buoyantName = (role: ChartName): string =>
  role === CRDS_CHART || role === CONTROL_PLANE_CHART ? role.replace("linkerd-", "linkerd-enterprise-") : role;

function givenName(role: ChartName, settings: ChartSettings): string | undefined {
  return role === CRDS_CHART ? settings.crdsChartName : settings.chartName;
}

/** The names to look for, in order. */
export function namesInFolder(role: ChartName, settings: ChartSettings): string[] {
  const given = givenName(role, settings);
  return given ? [given] : [role, buoyantName(role)];
}

/** Where to get a chart that is not in a folder. */
export function remoteChart(role: ChartName, linkerd: LinkerdVersion, settings: ChartSettings): ChartSource {
  const pinned = role === CRDS_CHART ? (settings.crdsChartVersion ?? settings.chartVersion) : settings.chartVersion;
  const version = pinned ?? publishedVersion(role, linkerd);
  const isBuoyants = isVendorBuild(linkerd) && /buoyant/i.test(settings.charts ?? "");
  const name = givenName(role, settings) ?? (isBuoyants ? buoyantName(role) : role);
  const repo = (settings.charts ?? `${UPSTREAM}/${linkerd.edge ? "edge" : "stable"}`).replace(/\/+$/, "");
  return repo.startsWith("oci://")
    ? { chart: `${repo}/${name}`, version }
    : { chart: name, version, repositoryOpts: { repo } };
}

export function chartSourceProblems(version: LinkerdVersion, settings: ChartSettings, path: string): Problem[] {
  if (version.minor < OLDEST_MINOR) {
    const fix = "Use a later one, or install the chart yourself and set Mesh's controlPlane.enabled to false.";
    return [
      {
        path: "linkerdVersion",
        message: `"${version.text}" is older than 2.14, the first whose charts this installs. ${fix}`,
      },
    ];
  }
  if (isFolder(settings.charts)) return [];
  const unknownVersion = !settings.chartVersion && !publishedVersion(CONTROL_PLANE_CHART, version);
  return under(path, [
    ...when(
      isVendorBuild(version) && !settings.charts,
      "charts",
      `is required: "${version.text}" is a vendor's build, so name the vendor's repository`,
    ),
    ...when(
      unknownVersion,
      "chartVersion",
      `is required: the chart of "${version.text}" has a number of its own. Find it with \`helm search repo --versions\`.`,
    ),
  ]);
}
