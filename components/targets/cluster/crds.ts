import * as k8s from "@pulumi/kubernetes";
import type * as pulumi from "@pulumi/pulumi";
import type { ObjectRef } from "../../../core/kubernetes/manifest";
import { FORCE } from "../../../core/kubernetes/ownership";
import { crdValues } from "../../../core/linkerd/chart-objects";
import { CRDS_CHART } from "../../../core/linkerd/chart-source";
import { CONTROL_PLANE_NS_LABEL } from "../../../core/linkerd/names";
import { GATEWAY_API } from "../../../core/overlay/kinds";
import type { Scope } from "../../scope/scope";
import { annotated, type ObjectSpec } from "../objects";
import type { Charts, Placement } from "../target";
import { importing, refuseExisting } from "./adoption";
import { gated } from "./register";

function crd(name: string): ObjectRef {
  return { apiVersion: "apiextensions.k8s.io/v1", kind: "CustomResourceDefinition", metadata: { name } };
}

/** By default the Gateway API is installed unless the cluster has it from somewhere other than Linkerd's chart. */
async function installsGatewayApi(scope: Scope, wanted: boolean | undefined): Promise<boolean> {
  const cluster = await scope.target.cluster();
  const live = await cluster?.get(crd(`httproutes.${GATEWAY_API}`));
  // The state lacks the CRD only if the last update left it to someone else.
  const foreign = live ? live.metadata.labels?.[CONTROL_PLANE_NS_LABEL] === undefined : cluster?.isLive === false;
  if (cluster?.isLive && wanted === false && !live && !scope.awaitsDependencies) {
    scope.warn(
      "The cluster has no Gateway API CRDs, which Linkerd needs from 2.18. Install them, or remove gatewayApi.",
    );
  }
  return wanted ?? !foreign;
}

/** Linkerd's CRDs. They outlive the stack by default, so the next install imports them. */
export function installCrds(scope: Scope, { crds, settings }: Charts, { name, parent }: Placement): pulumi.Resource {
  const { namespace, adopt } = settings;
  const { gatewayApi, retainCrds } = settings.controlPlane;
  if (!adopt) refuseExisting(scope, crd("serviceprofiles.linkerd.io"), false);
  if (!adopt && gatewayApi) refuseExisting(scope, crd(`httproutes.${GATEWAY_API}`), false);

  const keeping: pulumi.ResourceTransform = ({ custom, props, opts }) => {
    if (!custom) return undefined;
    const object = props as ObjectSpec;
    // Other controllers share the Gateway API.
    const retainOnDelete = retainCrds || object.metadata.name.endsWith(GATEWAY_API);
    return { props: annotated(object, FORCE), opts: { ...opts, retainOnDelete } };
  };
  const values = scope.passed.then(async () => crdValues(await installsGatewayApi(scope, gatewayApi)));
  return new k8s.helm.v4.Chart(
    name,
    { ...crds, name: CRDS_CHART, resourcePrefix: name, namespace, values },
    gated(scope, { parent, transforms: [keeping, importing(scope)] }, false),
  );
}
