import { readConfig } from "../cluster/rotation";
import { describeObject, isSameObject, type Manifest } from "../core/kubernetes/manifest";
import { SOURCE_ARGS } from "../core/linkerd/chart-source";
import { crdProblems, crdRef, GATEWAY_CRDS, isNewer, SERVICE_PROFILES } from "../core/linkerd/crds";
import { CONTROL_PLANE_NS_LABEL } from "../core/linkerd/names";
import { when } from "../core/problems";
import { configuredValue } from "../core/rotation/live";
import { objectOf } from "../core/state";
import type { Declarations } from "./declarations";
import { type Evidence, type Guard, unlessOnItsWay } from "./guard";

const DROPPED =
  "would be deleted with all its objects, since this chart lacks it. First run one update with retainCrds true.";
const NO_GATEWAY_API =
  "false leaves the cluster without the Gateway API's CRDs, which Linkerd needs from 2.18. Install them, or remove gatewayApi.";

export const crdChange: Guard<"charts"> = {
  name: "crd-change",
  refuses: "CRDs that would lose stored objects or fields, and a cluster that would have no Gateway API.",
  about: "charts",
  reads: () => [...SOURCE_ARGS, "linkerdVersion", "retainCrds"],
  async judge(charts, evidence) {
    const cluster = await evidence.cluster();
    const { gatewayApi, routes, rendered } = await planCrds(charts, evidence);
    const isLacking = !gatewayApi && routes.length === 0 && charts.release.wanted.minor >= 18;
    if (isLacking) return unlessOnItsWay(evidence, when(true, "gatewayApi", NO_GATEWAY_API));
    if (!rendered) return [];
    const changes = rendered
      .filter((crd) => gatewayApi || !isRoute(crd))
      .map(async (crd) => {
        const live = await cluster.getNow(crd);
        return live ? crdProblems(live, crd) : [];
      });
    const saved = charts.settings.controlPlane.retainCrds ? [] : await savedCrds(evidence);
    const dropped = saved.filter((crd) => !isRoute(crd) && !copyIn(rendered, crd));
    return [
      ...(await Promise.all(changes)).flat(),
      ...dropped.map((crd) => ({ path: describeObject(crd), message: DROPPED })),
    ];
  },
};

interface CrdPlan {
  /** Whether the chart installs the Gateway API's CRDs. */
  readonly gatewayApi: boolean;
  /** Those that the cluster has. */
  readonly routes: readonly Manifest[];
  /** The chart's CRDs, if any live one may change. Rendering may mean a download. */
  readonly rendered?: readonly Manifest[];
}

/** By default the Gateway API is installed unless the cluster has it from elsewhere, or has a newer one. */
export async function planCrds(
  { settings, release, renderCrds }: Declarations["charts"],
  evidence: Evidence,
): Promise<CrdPlan> {
  const wanted = settings.controlPlane.gatewayApi;
  const [cluster, saved] = await Promise.all([evidence.cluster(), savedCrds(evidence)]);
  const present = async (names: string[]): Promise<Manifest[]> =>
    (await Promise.all(names.map((name) => cluster.get(crdRef(name))))).filter((crd) => crd !== undefined);
  const [routes, profiles] = await Promise.all([present(GATEWAY_CRDS), present([SERVICE_PROFILES])]);
  const mayInstall = wanted ?? routes.every(({ metadata }) => metadata.labels?.[CONTROL_PLANE_NS_LABEL] !== undefined);

  const isSameRelease =
    configuredValue(await readConfig(cluster, settings.namespace), "linkerdVersion") === release.wanted.text;
  const isAsLeft = (crd: Manifest): boolean =>
    isSameRelease && !!copyIn(saved, crd) && !isNewer(crd, copyIn(saved, crd));
  if ([...profiles, ...(mayInstall ? routes : [])].every(isAsLeft)) return { gatewayApi: mayInstall, routes };

  const rendered = await renderCrds(mayInstall);
  const hasNewer = routes.some((crd) => copyIn(rendered, crd) && isNewer(crd, copyIn(rendered, crd)));
  return { gatewayApi: wanted ?? (mayInstall && !hasNewer), routes, rendered };
}

const isRoute = ({ metadata }: Manifest): boolean => GATEWAY_CRDS.includes(metadata.name);
const copyIn = (list: readonly Manifest[], crd: Manifest): Manifest | undefined =>
  list.find((one) => isSameObject(one, crd));

async function savedCrds(evidence: Evidence): Promise<Manifest[]> {
  return (await evidence.state()).own.flatMap(objectOf).filter(({ kind }) => kind === "CustomResourceDefinition");
}
