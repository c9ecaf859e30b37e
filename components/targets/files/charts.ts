/** Linkerd's charts as plain objects, for an export. */
import * as pulumi from "@pulumi/pulumi";
import { type Stage, STAGE_ANNOTATION } from "../../../core/export/layout";
import { NEVER_PRUNE } from "../../../core/export/patches";
import { ownWebhooks } from "../../../core/linkerd/chart-objects";
import { checkingNode } from "../../../core/linkerd/cni-plugin";
import { draining } from "../../../core/linkerd/draining";
import { isFront } from "../../../core/linkerd/extension-objects";
import { EXTENSIONS } from "../../../core/linkerd/extensions";
import { withOwnValues } from "../../../core/linkerd/injector-values";
import type { LinkerdVersion } from "../../../core/linkerd/version";
import { GATEWAY_API } from "../../../core/overlay/kinds";
import { renderChart } from "../../charts/render";
import { isLinkerdConfig, marked, valuesText, wired } from "../../charts/wiring";
import { wiredExtension } from "../../extensions/wiring";
import type { Marks } from "../../scope/marks";
import { annotated, type ObjectSpec } from "../objects";
import type { Charts, ExtensionChart } from "../target";

/** An export cannot ask for Kubernetes' version. From 2.20, Linkerd itself needs one that can drain. */
const needsNewKubernetes = ({ minor }: LinkerdVersion): boolean => minor >= 20;

export async function crdsOf({ settings, renderCrds }: Charts): Promise<ObjectSpec[]> {
  const { gatewayApi = true, retainCrds } = settings.controlPlane;
  return (await renderCrds(gatewayApi)).map((crd) =>
    retainCrds || crd.metadata.name.endsWith(GATEWAY_API) ? annotated(crd, NEVER_PRUNE) : crd,
  );
}

/** Without the webhook configurations, which `AdmissionWebhooks` makes. */
export async function controlPlaneOf(
  { settings, bundles, renderControlPlane }: Charts,
  marks: Marks,
): Promise<ObjectSpec[]> {
  const objects = await renderControlPlane();
  // Under mocks a chart has no objects.
  const config = objects.find(isLinkerdConfig);
  return objects
    .filter(({ metadata }) => !Object.hasOwn(ownWebhooks(settings), metadata.name))
    .map((object) => (config ? withOwnValues(object, valuesText(config)) : object))
    .map((object) => marked(wired(needsNewKubernetes(settings.version) ? draining(object) : object, bundles), marks));
}

export async function renderExtension(
  parent: pulumi.Resource,
  chart: ExtensionChart,
  marks: Marks,
): Promise<ObjectSpec[]> {
  const { id, source, namespace, values } = chart;
  return (await renderChart(parent, EXTENSIONS[id].chart, source, namespace, values))
    .map(checkingNode)
    .map((object) => {
      const isMonitor = object.apiVersion.startsWith("monitoring.coreos.com/");
      const stage: Stage = isMonitor
        ? "alerts"
        : id === "cni"
          ? "cni"
          : isFront(object)
            ? "extension-webhooks"
            : "extensions";
      const annotations = { [STAGE_ANNOTATION]: stage, ...(object.kind === "CustomResourceDefinition" && NEVER_PRUNE) };
      return wiredExtension(
        annotated(needsNewKubernetes(chart.release) ? draining(object) : object, annotations),
        chart,
        marks,
      );
    });
}
