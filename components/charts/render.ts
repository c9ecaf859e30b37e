/** A chart as plain objects. */
import * as pulumi from "@pulumi/pulumi";
import type { Settings } from "../../core/args/defaults";
import type { Manifest } from "../../core/kubernetes/manifest";
import { crdValues, ownWebhooks, PLACEHOLDERS } from "../../core/linkerd/chart-objects";
import { type ChartName, type ChartSource, CONTROL_PLANE_CHART, CRDS_CHART } from "../../core/linkerd/chart-source";
import { chartValues } from "../../core/linkerd/chart-values";
import { sha256 } from "../../core/pki/x509";
import { RENDER_CHART } from "../../core/sdk-internals";
import type { Declarations } from "../../guards/declarations";
import { Unseen } from "../../guards/guard";
import { onRealEngine } from "../run/engine";
import { fingerprintOf, releaseOf, stackSeed } from "./locate";

/** With no cluster to ask, Helm assumes 1.20, which the charts refuse. Their templates do not depend on the version. */
const KUBERNETES_VERSION = "1.34.0";

export async function renderChart(
  parent: pulumi.Resource,
  name: ChartName,
  { chart, version, repositoryOpts }: ChartSource,
  namespace: string,
  values: object,
): Promise<Manifest[]> {
  if (chart === pulumi.runtime.unknownValue) throw new Unseen("charts", "cannot be found yet.");
  const remote = repositoryOpts !== undefined || chart.startsWith("oci://");
  const source = remote ? { chart, version, fetch_opts: { repo: repositoryOpts?.repo } } : { path: chart };
  const jsonOpts = JSON.stringify({
    ...source,
    release_name: name,
    namespace,
    values,
    kube_version: KUBERNETES_VERSION,
    helm_registry_config: process.env.HELM_REGISTRY_CONFIG,
  });
  // The provider's own Helm, so that an export needs no other program and renders as an update would.
  const { result } = (await pulumi.runtime
    .invoke(RENDER_CHART, { jsonOpts }, { parent })
    .catch(({ message }: Error) => {
      throw new Unseen("charts", `${name} cannot be rendered: ${message}`);
    })) as { result?: Manifest[] };
  if (!result && onRealEngine()) throw new Unseen("provider", "leads to a cluster that is not known yet.");
  if (result?.length === 0) throw new Unseen("charts", `${name} renders no object. Check its name.`);
  // `helm.v4.Chart` drops hooks too.
  return (result ?? []).filter(({ metadata }) => !metadata.annotations?.["helm.sh/hook"]);
}

/** What the guards need of the control plane's two charts. Each rendering is made once. */
export function describeCharts(
  parent: pulumi.Resource,
  settings: Settings,
  crds: ChartSource,
  controlPlane: ChartSource,
): Declarations["charts"] {
  const renderings = new Map<string, Promise<Manifest[]>>();
  const once = (name: ChartName, source: ChartSource, values: object): Promise<Manifest[]> => {
    const key = JSON.stringify([name, values]);
    if (!renderings.has(key)) renderings.set(key, renderChart(parent, name, source, settings.namespace, values));
    return renderings.get(key)!;
  };
  const values = chartValues(settings, PLACEHOLDERS, stackSeed());
  const chart = fingerprintOf(controlPlane);
  return {
    settings,
    fingerprint: chart && sha256(JSON.stringify([chart, values, ownWebhooks(settings)])),
    release: releaseOf(controlPlane, settings.version, settings.controlPlane.values),
    crdsFingerprint: fingerprintOf(crds),
    renderCrds: (gatewayApi) => once(CRDS_CHART, crds, crdValues(gatewayApi)),
    renderControlPlane: () => once(CONTROL_PLANE_CHART, controlPlane, values),
  };
}
