import type { Settings } from "../../core/args/defaults";
import { coreRef } from "../../core/kubernetes/manifest";
import { POD_SECURITY_LABEL } from "../../core/linkerd/names";
import type { Scope } from "../scope/scope";

/**
 * With the CNI plugin, meshed pods need no privileges. A running namespace that has them keeps them when the plugin
 * comes: its label would change before the injector does, and no pod could start in between.
 */
export function podSecurityLabel(
  scope: Scope,
  settings: Settings,
  namespace: string,
  isPlugins = false,
): Record<string, string> {
  if (isPlugins || settings.controlPlane.values.cniEnabled !== true) return { [POD_SECURITY_LABEL]: "privileged" };
  if (!settings.extensions.cni.enabled) return { [POD_SECURITY_LABEL]: "restricted" };
  const level = scope.gate.passed.then(async () => {
    const live = await (await scope.cluster())?.get(coreRef("Namespace", namespace));
    return live && live.metadata.labels?.[POD_SECURITY_LABEL] !== "restricted" ? "privileged" : "restricted";
  });
  // Pulumi awaits a promise in a resource's inputs, and so does an export.
  return { [POD_SECURITY_LABEL]: level as never };
}
