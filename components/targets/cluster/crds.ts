import * as pulumi from "@pulumi/pulumi";
import { FORCE, RETAINED } from "../../../core/kubernetes/ownership";
import { crdValues } from "../../../core/linkerd/chart-objects";
import { CRDS_CHART } from "../../../core/linkerd/chart-source";
import { crdRef, GATEWAY_CRDS, SERVICE_PROFILES } from "../../../core/linkerd/crds";
import { GATEWAY_API } from "../../../core/overlay/kinds";
import { planCrds } from "../../../guards/crd-change";
import { ifSeen } from "../../../guards/guard";
import { chartInputs } from "../../charts/locate";
import type { Scope } from "../../scope/scope";
import { annotated, type ObjectSpec } from "../objects";
import type { Charts, Placement } from "../target";
import { importing } from "./adoption";
import { registerChart } from "./register";

/** Linkerd's CRDs. They outlive the stack by default, so the next install imports them. */
export function installCrds(scope: Scope, charts: Charts, { name, parent, hooks }: Placement): pulumi.Resource {
  const { namespace, adopt } = charts.settings;
  const { gatewayApi, retainCrds } = charts.settings.controlPlane;
  for (const crd of [SERVICE_PROFILES, ...(gatewayApi ? [GATEWAY_CRDS[0]!] : [])])
    scope.gate.declare("object", { object: crdRef(crd), adopt });

  const keeping: pulumi.ResourceTransform = ({ custom, props, opts }) => {
    if (!custom) return undefined;
    const object = props as ObjectSpec;
    // Other controllers share the Gateway API.
    const retainOnDelete = retainCrds || scope.component.retains || object.metadata.name.endsWith(GATEWAY_API);
    return {
      props: scope.marks.applyTo(annotated(object, { ...FORCE, ...(scope.component.retains && RETAINED) })),
      opts: pulumi.mergeOptions(opts, { retainOnDelete, hooks: { beforeCreate: hooks?.beforeCreate } }),
    };
  };
  const values = scope.gate.passed
    .then(() => ifSeen(planCrds(charts, scope.evidence)))
    .then((plan) => crdValues(plan?.gatewayApi ?? gatewayApi ?? true));
  return registerChart(
    scope,
    name,
    { ...chartInputs(scope, charts.crds), name: CRDS_CHART, resourcePrefix: name, namespace, values },
    { parent, transforms: [keeping, importing(scope)] },
    false,
  );
}
