/** Helm's records of its releases, which are Secrets. */
import { gunzipSync } from "node:zlib";
import type { InstallRecord } from "../core/adoption/running";
import { fromBase64, type Manifest } from "../core/kubernetes/manifest";
import type { Values } from "../core/linkerd/values/tree";
import { dataOf } from "../core/rotation/live";
import type { ClusterReader } from "./cluster";

const LARGEST_RELEASE = 64 * 1024 * 1024;

interface Release {
  namespace: string;
  config?: Values;
  chart: { metadata: { name: string; version: string }; values?: Values };
}

export interface HelmRecord {
  readonly secret: Manifest;
  readonly record: Required<InstallRecord>;
}

/** Each revision of the release that made an object, the newest first. Flux keeps them in another namespace than the release's. */
export async function helmRecordsOf(
  cluster: Pick<ClusterReader, "list">,
  { metadata }: Manifest,
): Promise<HelmRecord[]> {
  const [name, namespace] = ["name", "namespace"].map((key) => metadata.annotations?.[`meta.helm.sh/release-${key}`]);
  if (!name) return [];
  const secrets = await cluster.list("v1", "Secret", { labelSelector: `owner=helm,name=${name}` });
  const revision = (secret: Manifest): number => Number(secret.metadata.labels?.version);
  return secrets
    .filter(({ type }) => type === "helm.sh/release.v1")
    .sort((a, b) => revision(b) - revision(a))
    .flatMap((secret) => {
      const packed = Buffer.from(fromBase64(dataOf(secret, "release")!), "base64");
      const { config, chart, ...release } = JSON.parse(
        gunzipSync(packed, { maxOutputLength: LARGEST_RELEASE }).toString(),
      ) as Release;
      const record = { given: config ?? {}, defaults: chart.values ?? {}, chart: chart.metadata };
      return release.namespace === namespace ? [{ secret, record }] : [];
    });
}

/** A release of another chart, with Linkerd's among its dependencies, has other values and other objects too. */
export function isLinkerdsOwn({ record }: HelmRecord): boolean {
  return (
    /^linkerd2?(-enterprise)?-(crds|control-plane|viz|cni|multicluster)$/.test(record.chart.name) &&
    Object.keys(record.defaults).every((key) => !key.startsWith("linkerd-"))
  );
}
