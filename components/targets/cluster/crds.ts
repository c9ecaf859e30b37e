import * as k8s from "@pulumi/kubernetes";
import * as pulumi from "@pulumi/pulumi";
import { FORCE } from "../../../core/kubernetes/ownership";
import { crdValues } from "../../../core/linkerd/chart-objects";
import { CRDS_CHART } from "../../../core/linkerd/chart-source";
import { crdRef, GATEWAY_CRDS, SERVICE_PROFILES } from "../../../core/linkerd/crds";
import { GATEWAY_API } from "../../../core/overlay/kinds";
import { chartInputs, isLocated } from "../../charts/locate";
import { SOURCE_ARGS } from "../../charts/wiring";
import { type CrdPlan, planCharts } from "../../guards/upgrade";
import type { Scope } from "../../scope/scope";
import { annotated, type ObjectSpec } from "../objects";
import type { Charts, Placement } from "../target";
import { importing, refuseExisting } from "./adoption";
import { gated } from "./register";

/** Linkerd's CRDs. They outlive the stack by default, so the next install imports them. */
export function installCrds(scope: Scope, charts: Charts, { name, parent, hooks }: Placement): pulumi.Resource {
  const { namespace, adopt } = charts.settings;
  const { gatewayApi, retainCrds } = charts.settings.controlPlane;
  if (!adopt) refuseExisting(scope, crdRef(SERVICE_PROFILES), false);
  if (!adopt && gatewayApi) refuseExisting(scope, crdRef(GATEWAY_CRDS[0]!), false);
  let plan: CrdPlan = { gatewayApi: true, problems: [] };
  const reads = [...SOURCE_ARGS, "linkerdVersion", "values.linkerdVersion", "allowJump", "retainCrds"];
  if (isLocated(charts.crds)) scope.check(async () => (plan = await planCharts(scope, charts, parent)).problems, reads);

  const keeping: pulumi.ResourceTransform = ({ custom, props, opts }) => {
    if (!custom) return undefined;
    const object = props as ObjectSpec;
    // Other controllers share the Gateway API.
    const retainOnDelete = retainCrds || scope.retains || object.metadata.name.endsWith(GATEWAY_API);
    return {
      props: scope.marks.veiled(annotated(object, FORCE)),
      opts: pulumi.mergeOptions(opts, { retainOnDelete, hooks }),
    };
  };
  const values = scope.passed.then(() => crdValues(plan.gatewayApi));
  return new k8s.helm.v4.Chart(
    name,
    { ...chartInputs(scope, charts.crds), name: CRDS_CHART, resourcePrefix: name, namespace, values },
    gated(scope, { parent, transforms: [keeping, importing(scope)] }, false),
  );
}
