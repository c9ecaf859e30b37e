import { type Problem, under } from "./problems";
import type { LinkerdVersion } from "./version";

export const CRDS_CHART = "linkerd-crds";
export const CONTROL_PLANE_CHART = "linkerd-control-plane";
export type ChartName = typeof CRDS_CHART | typeof CONTROL_PLANE_CHART;

const UPSTREAM = "https://helm.linkerd.io";
const OLDEST_MINOR = 14;

export interface ChartSettings {
  readonly charts?: string;
  readonly chartVersion?: string;
  readonly crdsChartVersion?: string;
}

/** A chart as Helm is told to find it. */
export interface ChartSource {
  readonly chart: string;
  readonly version?: string;
  readonly repositoryOpts?: { repo: string };
}

export function isFolder(charts: string | undefined): charts is string {
  return charts !== undefined && !/^(https?|oci):\/\//.test(charts);
}

/** Whether the open-source project published this very release. Patch releases after 2.14 are vendors' builds. */
function isUpstream({ minor, patch, text }: LinkerdVersion): boolean {
  return !text.startsWith("enterprise-") && (minor === OLDEST_MINOR || patch === undefined);
}

function publishedVersion(name: ChartName, { edge, patch = 10 }: LinkerdVersion): string {
  // Edge charts have carried the build's number since Linkerd 2.15.
  if (edge) return `20${edge}`;
  if (name === CRDS_CHART) return "1.8.0";
  return patch === 0 ? "1.15.0" : `1.16.${patch + 1}`;
}

/** Where to get a chart that is not in a folder. */
export function remoteChart(name: ChartName, linkerd: LinkerdVersion, settings: ChartSettings): ChartSource {
  const pinned = name === CRDS_CHART ? (settings.crdsChartVersion ?? settings.chartVersion) : settings.chartVersion;
  const version = pinned ?? publishedVersion(name, linkerd);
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
  if (isUpstream(version) || isFolder(settings.charts) || (settings.charts && settings.chartVersion)) return [];
  const message = `is required, with chartVersion: "${version.text}" is a vendor's build, so name the vendor's repository`;
  return under(path, [{ path: "charts", message }]);
}
