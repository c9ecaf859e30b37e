/** Which of the chart's CRDs an update applies. The chart is rendered only if the record cannot tell that none is due. */
import type { Manifest, ObjectMeta } from "../core/kubernetes/manifest";
import { type CrdRecord, isAsApplied, lastCrdRecord, withHash } from "../core/linkerd/crd-record";
import { bundleVersion, crdRef, GATEWAY_CRDS, isNewer } from "../core/linkerd/crds";
import { CONTROL_PLANE_NS_LABEL } from "../core/linkerd/names";
import { sha256 } from "../core/pki/x509";
import type { Declarations } from "./declarations";
import type { Evidence } from "./guard";

export interface CrdPlan {
  /** The record as the update leaves it. */
  readonly record: CrdRecord;
  /** The Gateway API's CRDs that the cluster has. */
  readonly routes: readonly Manifest[];
  readonly due: readonly Manifest[];
}

/** By default the Gateway API is installed unless the cluster has it from elsewhere, or has a newer one. */
export async function planCrds(
  { settings, renderCrds, crdsFingerprint }: Declarations["charts"],
  evidence: Evidence,
): Promise<CrdPlan> {
  const { gatewayApi: wanted, retainCrds } = settings.controlPlane;
  const [cluster, last] = await Promise.all([evidence.cluster(), evidence.state().then(lastCrdRecord)]);
  const liveCopy = (name: string): Promise<Manifest | undefined> => cluster.get(crdRef(name));
  const isInPlace = async (crd: ObjectMeta): Promise<boolean> =>
    isAsApplied(await liveCopy(crd.name), crd, retainCrds || evidence.component.retains);

  const routes = (await Promise.all(GATEWAY_CRDS.map(liveCopy))).filter((crd) => crd !== undefined);
  const mayInstall = wanted ?? routes.every(({ metadata }) => metadata.labels?.[CONTROL_PLANE_NS_LABEL] !== undefined);
  const inputsUnder = (gatewayApi: boolean): string | undefined => {
    const leftAlone = mayInstall && !gatewayApi && routes.map(bundleVersion);
    return (
      crdsFingerprint && sha256(JSON.stringify([crdsFingerprint, settings.namespace, wanted, mayInstall, leftAlone]))
    );
  };
  const isSameChart = last?.inputs !== undefined && last.inputs === inputsUnder(last.gatewayApi);
  if (isSameChart && (await Promise.all(last.crds.map(isInPlace))).every(Boolean))
    return { record: last, routes, due: [] };

  const rendered = await renderCrds(mayInstall);
  const hasNewer = rendered.some((crd) =>
    routes.some((live) => live.metadata.name === crd.metadata.name && isNewer(live, crd)),
  );
  const gatewayApi = wanted ?? (mayInstall && !hasNewer);
  const crds = rendered.filter(({ metadata }) => gatewayApi || !GATEWAY_CRDS.includes(metadata.name)).map(withHash);
  const inPlace = await Promise.all(crds.map(({ metadata }) => isInPlace(metadata)));
  const due = crds.filter((_, index) => !inPlace[index]);
  const updates = (last?.updates ?? 0) + Math.sign(due.length);
  const record = { inputs: inputsUnder(gatewayApi), gatewayApi, updates, crds: crds.map(({ metadata }) => metadata) };
  return { record, routes, due };
}
