import * as pulumi from "@pulumi/pulumi";
import type { Settings } from "../../core/args/defaults";
import { coreRef } from "../../core/kubernetes/manifest";
import { CONTROL_PLANE_NS_LABEL, EXEMPTION_LABEL, EXEMPTION_VALUE } from "../../core/linkerd/names";
import type { Scope } from "../scope/scope";
import type { Placement } from "../targets/target";
import { podSecurityLabel } from "./pod-security";

/**
 * Exempts a namespace that is not ours. The provider draws a field manager for each patch, so that another
 * stack's patch, or this one under a new name, shares the label and keeps it when this one goes.
 */
export function labelNamespace(
  scope: Scope,
  namespace: string,
  held: Settings["exemption"],
  at: Placement,
): pulumi.Resource[] {
  const ref = coreRef("Namespace", namespace);
  const isFromOutput = at.parent === scope.owner && "namespace" in scope.outputArgs;
  scope.gate.declare("exemption", { namespace, force: held.force === true, isFromOutput });
  if (!scope.component.isExport) scope.gate.declare("patch", {});
  const fields = { ...ref, metadata: { name: namespace, labels: { [EXEMPTION_LABEL]: EXEMPTION_VALUE } } };
  return scope.target.patch(fields, { ...at, ...held });
}

/** Linkerd's own namespace, exempt from its webhooks. */
export function linkerdNamespace(scope: Scope, settings: Settings, at: Placement): pulumi.Resource[] {
  const { namespace, createNamespace, exemption, adopt } = settings;
  const ref = coreRef("Namespace", namespace);
  if (!createNamespace) {
    scope.gate.declare("borrowedNamespace", { namespace, path: "createNamespace" });
    return labelNamespace(scope, namespace, exemption, at);
  }

  const labels = {
    [EXEMPTION_LABEL]: EXEMPTION_VALUE,
    [CONTROL_PLANE_NS_LABEL]: namespace,
    "linkerd.io/is-control-plane": "true",
    ...podSecurityLabel(scope, settings, namespace),
  };
  const metadata = { name: namespace, labels, annotations: { "linkerd.io/inject": "disabled" } };
  return scope.target.ownNamespace({ ...ref, metadata }, { ...at, adopt });
}
