/** Linkerd's charts as plain objects, for an export. */
import * as pulumi from "@pulumi/pulumi";
import { NEVER_PRUNE } from "../../../core/export/patches";
import type { Manifest } from "../../../core/kubernetes/manifest";
import { crdValues, ownWebhooks, PLACEHOLDERS, webhookDifferences } from "../../../core/linkerd/chart-objects";
import { type ChartName, type ChartSource, CONTROL_PLANE_CHART, CRDS_CHART } from "../../../core/linkerd/chart-source";
import { chartValues } from "../../../core/linkerd/chart-values";
import type { WebhookConfiguration } from "../../../core/linkerd/webhooks";
import { GATEWAY_API } from "../../../core/overlay/kinds";
import { refuse } from "../../../core/problems";
import { RENDER_CHART } from "../../../core/sdk-internals";
import { stackSeed } from "../../charts/locate";
import { wired } from "../../charts/wiring";
import { annotated, type ObjectSpec } from "../objects";
import type { Charts } from "../target";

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
  const { result } = (await pulumi.runtime.invoke(RENDER_CHART, { jsonOpts }, { parent })) as {
    result?: Manifest[];
  };
  // `helm.v4.Chart` drops hooks too.
  return (result ?? []).filter(({ metadata }) => !metadata.annotations?.["helm.sh/hook"]);
}

export async function renderCrds(parent: pulumi.Resource, { crds, settings }: Charts): Promise<ObjectSpec[]> {
  const { gatewayApi = true, retainCrds } = settings.controlPlane;
  const objects = await render(parent, CRDS_CHART, crds, settings.namespace, crdValues(gatewayApi));
  return objects.map((crd) =>
    retainCrds || crd.metadata.name.endsWith(GATEWAY_API) ? annotated(crd, NEVER_PRUNE) : crd,
  );
}

/** Without the webhook configurations that are ours. */
export async function renderControlPlane(
  parent: pulumi.Resource,
  { controlPlane, settings, bundles }: Charts,
): Promise<ObjectSpec[]> {
  const values = chartValues(settings, PLACEHOLDERS, stackSeed());
  const objects = await render(parent, CONTROL_PLANE_CHART, controlPlane, settings.namespace, values);
  const own = new Map(Object.entries(ownWebhooks(settings)));
  const differences = objects.flatMap((object) => {
    const ours = own.get(object.metadata.name);
    return ours ? webhookDifferences(object as WebhookConfiguration, ours) : [];
  });
  refuse("The chart's webhook configurations", differences);
  return objects.filter(({ metadata }) => !own.has(metadata.name)).map((object) => wired(object, bundles));
}
