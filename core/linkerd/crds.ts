/** What a chart's CRDs would do to those that a cluster has. */
import { describeObject, type Manifest, type ObjectRef } from "../kubernetes/manifest";
import { GATEWAY_API } from "../overlay/kinds";
import { type Problem, when } from "../problems";
import { compareNumbers } from "./version";

/** Those that some release of the chart bundles. */
export const GATEWAY_CRDS = ["http", "grpc", "tls", "tcp"].map((kind) => `${kind}routes.${GATEWAY_API}`);
/** In every release. */
export const SERVICE_PROFILES = "serviceprofiles.linkerd.io";

export function crdRef(name: string): ObjectRef {
  return { apiVersion: "apiextensions.k8s.io/v1", kind: "CustomResourceDefinition", metadata: { name } };
}

/** The release of the Gateway API that a CRD comes from. */
export function bundleVersion(crd: Manifest | undefined): string | undefined {
  return /\d+\.\d+\.\d+/.exec(crd?.metadata.annotations?.[`${GATEWAY_API}/bundle-version`] ?? "")?.[0];
}

/** Linkerd's label outlasts a newer release that is applied over its CRD, so only the version tells. */
export function isNewer(live: Manifest | undefined, chart: Manifest | undefined): boolean {
  const version = bundleVersion(live);
  return version !== undefined && compareNumbers(version, bundleVersion(chart) ?? "0") > 0;
}

export function crdProblems(live: Manifest, chart: Manifest): Problem[] {
  const { name } = live.metadata;
  const path = describeObject(live);
  if (isNewer(live, chart)) {
    const message = `is from the Gateway API ${bundleVersion(live)}, and the chart's older one would drop fields of its routes. Remove gatewayApi.`;
    return [{ path, message }];
  }
  const served = (chart.spec as { versions: { name: string }[] }).versions.map((version) => version.name);
  const stored = (live.status as { storedVersions?: string[] } | undefined)?.storedVersions ?? [];
  const lost = stored.filter((version) => !served.includes(version));
  const current = (live.spec as { versions: { name: string; storage?: boolean }[] }).versions.find(
    ({ storage }) => storage,
  )?.name;
  const fix = lost.includes(current!)
    ? "Keep the linkerd-crds chart that has it, through crdsChartVersion or the charts folder."
    : `Rewrite the objects as ${current}, and then say so:\n` +
      `kubectl get ${name} --all-namespaces -o json | kubectl replace -f -\n` +
      `kubectl patch crd ${name} --subresource=status --type=merge -p '{"status":{"storedVersions":["${current}"]}}'`;
  return when(
    lost.length > 0,
    path,
    `may have objects stored as ${lost.join(", ")}, which the chart's CRD lacks. ${fix}`,
  );
}
