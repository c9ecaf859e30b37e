import { describeObject, type Manifest } from "../core/kubernetes/manifest";
import { SOURCE_ARGS } from "../core/linkerd/chart-source";
import { crdProblems } from "../core/linkerd/crds";
import { type Problem, when } from "../core/problems";
import { planCrds } from "./crd-plan";
import { type Guard, unlessOnItsWay } from "./guard";

const NO_GATEWAY_API =
  "false leaves the cluster without the Gateway API's CRDs, which Linkerd needs from 2.18. Install them, or remove gatewayApi.";

export const crdChange: Guard<"charts"> = {
  name: "crd-change",
  refuses: "CRDs that would lose stored objects or fields, and a cluster that would have no Gateway API.",
  about: "charts",
  reads: () => [...SOURCE_ARGS, "linkerdVersion"],
  async judge(charts, evidence) {
    const cluster = await evidence.cluster();
    const { record, routes, due } = await planCrds(charts, evidence);
    const isLacking = !record.gatewayApi && routes.length === 0 && charts.release.wanted.minor >= 18;
    if (isLacking) return unlessOnItsWay(evidence, when(true, "gatewayApi", NO_GATEWAY_API));
    const stranger = due.find(({ kind }) => kind !== "CustomResourceDefinition");
    if (stranger) return notACrd(stranger);
    const changes = due.map(async (crd) => {
      const live = (await cluster.get(crd)) && (await cluster.getNow(crd));
      return live ? crdProblems(live, crd) : [];
    });
    return (await Promise.all(changes)).flat();
  },
};

function notACrd(object: Manifest): Problem[] {
  const fix = "Name the chart that has only CRDs, and give any other object to an Overlay.";
  return when(true, "crdsChartName", `the chart of the CRDs also has ${describeObject(object)}. ${fix}`);
}
