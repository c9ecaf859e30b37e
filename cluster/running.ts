/** Reading a running Linkerd for its adoption. */
import { isActive } from "../core/adoption/reconcilers";
import type { InstallRecord, Running, RunningCertificate, RunningChart } from "../core/adoption/running";
import { coreRef, type Manifest, type ObjectRef } from "../core/kubernetes/manifest";
import { WEBHOOKS } from "../core/linkerd/catalogue";
import { CONTROL_PLANE_CHART } from "../core/linkerd/chart-source";
import { EXTENSION_IDS, type ExtensionId, EXTENSIONS } from "../core/linkerd/extensions";
import { CNI_RESOURCE_LABEL, EXTENSION_LABEL, ISSUER_SECRET } from "../core/linkerd/names";
import { fromLeaves, mergeValues, type Values } from "../core/linkerd/values/tree";
import { configurationRef, possibleSecrets, type WebhookConfiguration } from "../core/linkerd/webhooks";
import { objectsAt, valueAt } from "../core/overlay/paths";
import { CERT_MANAGER_API } from "../core/pki/cert-manager";
import { certificateIn } from "../core/rotation/live";
import { readYaml } from "../core/yaml";
import type { ClusterReader } from "./cluster";
import { helmRecordsOf, isLinkerdsOwn } from "./helm";
import { readConfig } from "./rotation";

const FLUX = [
  ["helm", "HelmRelease", ["v2", "v2beta2", "v2beta1"]],
  ["kustomize", "Kustomization", ["v1", "v1beta2"]],
] as const;

export async function readRunning(cluster: ClusterReader, namespace: string): Promise<Running> {
  const config = await readConfig(cluster, namespace);
  const orders = await cluster.list(CERT_MANAGER_API, "Certificate", { namespace });
  async function certificate(name: string): Promise<RunningCertificate> {
    const [held] = certificateIn(await cluster.get(coreRef("Secret", name, namespace)), cluster.now());
    return {
      chain: held?.certificates ?? [],
      order: orders.find((one) => valueAt(one, "spec", "secretName") === name),
    };
  }
  const webhooks = WEBHOOKS.map(async (webhook) => {
    const configuration = (await cluster.get(configurationRef(webhook))) as WebhookConfiguration | undefined;
    return configuration?.webhooks?.[0] ? [{ webhook, configuration, entry: configuration.webhooks[0] }] : [];
  });
  const extensions = EXTENSION_IDS.map(async (id) => [id, await readExtension(cluster, id)] as const);
  return {
    controlPlane: config && (await readChart(cluster, CONTROL_PLANE_CHART, config, namespace)),
    extensions: Object.fromEntries((await Promise.all(extensions)).filter(([, found]) => found)),
    webhooks: (await Promise.all(webhooks)).flat(),
    issuer: await certificate(ISSUER_SECRET),
    serving: await Promise.all(WEBHOOKS.map((webhook) => certificate(possibleSecrets(webhook)[0].name))),
  };
}

export function extensionSign(id: ExtensionId): ObjectRef {
  return {
    apiVersion: "rbac.authorization.k8s.io/v1",
    kind: "ClusterRole",
    metadata: { name: EXTENSIONS[id].clusterRole },
  };
}

async function readExtension(cluster: ClusterReader, id: ExtensionId): Promise<RunningChart | undefined> {
  const sign = await cluster.get(extensionSign(id));
  if (!sign) return undefined;
  const labelSelector = id === "cni" ? CNI_RESOURCE_LABEL : `${EXTENSION_LABEL}=${id}`;
  const [account] = await cluster.list("v1", "ServiceAccount", { labelSelector, isBrief: true });
  return readChart(cluster, EXTENSIONS[id].chart, sign, account?.metadata.namespace ?? EXTENSIONS[id].namespace);
}

async function readChart(
  cluster: ClusterReader,
  chart: string,
  sign: Manifest,
  namespace: string,
): Promise<RunningChart> {
  const [records, applications, fluxes, ...workloads] = await Promise.all([
    helmRecordsOf(cluster, sign),
    applicationsOf(cluster, sign),
    fluxesOf(cluster, sign),
    ...["Deployment", "DaemonSet"].map((kind) => cluster.list("apps/v1", kind, { namespace })),
  ]);
  const deployed = records.find((one) => isLinkerdsOwn(one) && one.secret.metadata.labels?.status === "deployed");
  const record = deployed?.record ?? argoRecord(applications, chart);
  return {
    namespace,
    sign,
    record,
    workloads: workloads.flat(),
    reconcilers: [...fluxes, ...applications].filter(isActive),
  };
}

async function fluxesOf(cluster: ClusterReader, { metadata }: Manifest): Promise<Manifest[]> {
  const found = FLUX.map(async ([controller, kind, versions]) => {
    const group = `${controller}.toolkit.fluxcd.io`;
    const [name, namespace] = ["name", "namespace"].map((key) => metadata.labels?.[`${group}/${key}`]);
    if (!name) return [];
    const copies = versions.map((version) =>
      cluster.get({ apiVersion: `${group}/${version}`, kind, metadata: { name, namespace } }),
    );
    return (await Promise.all(copies)).find(Boolean) ?? [];
  });
  return (await Promise.all(found)).flat();
}

/** Argo CD marks what it applies with an annotation or a label, as it is set up. */
async function applicationsOf(
  cluster: ClusterReader,
  { metadata: { labels, annotations } }: Manifest,
): Promise<Manifest[]> {
  const tracked = annotations?.["argocd.argoproj.io/tracking-id"]?.split(":")[0];
  const name = (tracked ?? labels?.["argocd.argoproj.io/instance"] ?? labels?.["app.kubernetes.io/instance"])
    ?.split(/[_/]/)
    .at(-1);
  const all = name ? await cluster.list("argoproj.io/v1alpha1", "Application") : [];
  return all.filter(({ metadata }) => metadata.name === name);
}

function argoRecord(applications: readonly Manifest[], chart: string): InstallRecord | undefined {
  const sources = ["source", "sources"].flatMap((key) => objectsAt(applications, ["spec", key]));
  const helm = sources.find((source) => source.chart === chart)?.helm as Values | undefined;
  if (!helm) return undefined;
  const parameters = objectsAt(helm, ["parameters"]).map(
    ({ name, value, forceString }) => [String(name).split("."), forceString ? value : readYaml(String(value))] as const,
  );
  const values = (helm.valuesObject ?? readYaml(String(helm.values ?? "")) ?? {}) as Values;
  return { given: mergeValues(values, fromLeaves(parameters.filter(([path]) => !/[[\\]/.test(path.join())))) };
}
