/** What an earlier installer leaves beside an adopted Linkerd. Each may hold a private key, or let that tool delete the mesh. */
import { coreRef, type Manifest, type ObjectRef } from "../core/kubernetes/manifest";
import { LINKERD_CONFIG_MAP } from "../core/linkerd/names";
import type { ClusterReader } from "./cluster";
import { helmRecordsOf, isLinkerdsOwn } from "./helm";

export interface FormerRecords {
  /** Those that describe nothing but the adopted objects. */
  readonly own: readonly ObjectRef[];
  /** Those of a chart that has Linkerd's among other things. */
  readonly shared: readonly ObjectRef[];
}

/** `signs` has a live object of each chart that is adopted. */
export async function formerRecords(cluster: ClusterReader, signs: readonly Manifest[]): Promise<FormerRecords> {
  const records = (await Promise.all(signs.map((sign) => helmRecordsOf(cluster, sign)))).flat();
  const config = signs.find(({ metadata }) => metadata.name === LINKERD_CONFIG_MAP);
  const overrides =
    config && (await cluster.get(coreRef("Secret", "linkerd-config-overrides", config.metadata.namespace)));
  const secrets = (isOwn: boolean): Manifest[] => [
    ...new Map(
      records.filter((one) => isLinkerdsOwn(one) === isOwn).map(({ secret }) => [secret.metadata.uid, secret]),
    ).values(),
  ];
  return { own: [...secrets(true), ...(overrides ? [overrides] : [])], shared: secrets(false) };
}
