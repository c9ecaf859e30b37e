/** A chart as plain objects. */
import * as pulumi from "@pulumi/pulumi";
import type { Manifest } from "../../core/kubernetes/manifest";
import type { ChartName, ChartSource } from "../../core/linkerd/chart-source";
import { RENDER_CHART } from "../../core/sdk-internals";

/** With no cluster to ask, Helm assumes 1.20, which the charts refuse. Their templates do not depend on the version. */
const KUBERNETES_VERSION = "1.34.0";

export async function renderChart(
  parent: pulumi.Resource,
  name: ChartName,
  { chart, version, repositoryOpts }: ChartSource,
  namespace: string,
  values: object,
): Promise<Manifest[]> {
  const remote = repositoryOpts !== undefined || chart.startsWith("oci://");
  const source = remote ? { chart, version, fetch_opts: { repo: repositoryOpts?.repo } } : { path: chart };
  const jsonOpts = JSON.stringify({
    ...source,
    release_name: name,
    namespace,
    values,
    kube_version: KUBERNETES_VERSION,
  });
  // The provider's own Helm, so that an export needs no other program and renders as an update would.
  const { result } = (await pulumi.runtime.invoke(RENDER_CHART, { jsonOpts }, { parent })) as {
    result?: Manifest[];
  };
  // `helm.v4.Chart` drops hooks too.
  return (result ?? []).filter(({ metadata }) => !metadata.annotations?.["helm.sh/hook"]);
}
