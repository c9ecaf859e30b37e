/** Linkerd's charts as plain objects, for an export. */
import * as pulumi from "@pulumi/pulumi";
import { PLACEHOLDERS, webhookDifferences } from "../../../core/linkerd/chart-objects";
import { type ChartName, type ChartSource, CONTROL_PLANE_CHART, CRDS_CHART } from "../../../core/linkerd/chart-source";
import { type ChartInput, chartValues, contextOf, webhookEntries } from "../../../core/linkerd/chart-values";
import { NEVER_PRUNE } from "../../../core/export/patches";
import type { Manifest } from "../../../core/kubernetes/manifest";
import { GATEWAY_API } from "../../../core/overlay/kinds";
import { refuse } from "../../../core/problems";
import type { WebhookConfiguration } from "../../../core/linkerd/webhooks";
import { stackSeed } from "../../charts/locate";
import { type CrdSettings, crdValues } from "../cluster/crds";
import { annotated } from "../cluster/register";
import type { ObjectSpec } from "../../scope/scope";

/** With no cluster to ask, Helm assumes 1.20, which the charts refuse. Their templates do not depend on the version. */
const KUBERNETES_VERSION = "1.34.0";

async function render(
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
  const { result } = (await pulumi.runtime.invoke("kubernetes:helm:template", { jsonOpts }, { parent })) as {
    result?: Manifest[];
  };
  // `helm.v4.Chart` drops hooks too.
  return (result ?? []).filter(({ metadata }) => !metadata.annotations?.["helm.sh/hook"]);
}

export async function renderCrds(
  parent: pulumi.Resource,
  source: ChartSource,
  { namespace, gatewayApi = true, retainCrds = true }: CrdSettings,
): Promise<ObjectSpec[]> {
  const crds = await render(parent, CRDS_CHART, source, namespace, crdValues(gatewayApi));
  return crds.map((crd) => (retainCrds || crd.metadata.name.endsWith(GATEWAY_API) ? annotated(crd, NEVER_PRUNE) : crd));
}

/** The control plane with placeholders for the bundles, and without the webhook configurations that are ours. */
export async function renderControlPlane(
  parent: pulumi.Resource,
  source: ChartSource,
  given: ChartInput,
): Promise<ObjectSpec[]> {
  const values = chartValues(given, PLACEHOLDERS, stackSeed());
  const objects = await render(parent, CONTROL_PLANE_CHART, source, contextOf(given).namespace, values);
  const own = new Map(webhookEntries(given).map(([{ configuration, id }, entry]) => [configuration, { id, entry }]));
  const differences = objects.flatMap((object) => {
    const ours = own.get(object.metadata.name);
    return ours ? webhookDifferences(object as WebhookConfiguration, ours) : [];
  });
  refuse("The chart's webhook configurations", differences);
  return objects.filter(({ metadata }) => !own.has(metadata.name));
}
