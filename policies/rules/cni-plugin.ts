import { POD_SECURITY_LABEL } from "../../core/linkerd/names";
import { cniObjects } from "../extensions/cni";
import { EXTENSION_HINTS as HINTS } from "../extensions/hints";
import { CNI_CONFIG, CNI_PLUGIN } from "../extensions/recognise";
import { isOwned } from "../extensions/site";
import { unchecked, violation } from "../finding";
import type { Rule } from "../rule";
import { at, UNKNOWN } from "../stack/unknown";

export const cniPlugin: Rule = {
  name: "cni-plugin",
  description: "The CNI plugin must be whole, in a namespace that admits its pods.",
  *checkExtensions(site) {
    if (!site.view.complete) return;
    const daemonSet = site.all("DaemonSet").find((one) => one.name === CNI_PLUGIN && isOwned(one));
    const plugin = daemonSet ?? site.all("ConfigMap").find((one) => one.name === CNI_CONFIG && isOwned(one));
    if (!plugin) {
      const { linkerdConfig, values } = site.controlPlane ?? {};
      if (!linkerdConfig || at(values, "cniEnabled") !== true) return;
      const reason = `has cniEnabled, and DaemonSet ${CNI_PLUGIN} is not among this stack's objects.`;
      return yield unchecked(linkerdConfig, `${reason} No meshed pod starts without it.`, HINTS.cniDaemonSet);
    }
    const set = cniObjects(plugin.namespace!);
    // The cluster's administrator may keep the two objects that belong to no namespace.
    for (const part of [set.filter(({ namespace }) => namespace), set.filter(({ namespace }) => !namespace)]) {
      yield* site.lacking(plugin, part, "Keep it as the plugin's chart renders it, under that name.");
    }

    const namespace = site.find("Namespace", plugin.namespace!);
    const level = at(namespace?.body, "metadata", "labels", POD_SECURITY_LABEL);
    if (!namespace || level === UNKNOWN) {
      yield unchecked(plugin, "is in a namespace whose Pod Security level this stack does not show.", HINTS.cniReady);
    } else if (level === "baseline" || level === "restricted") {
      const fix = `Set the label ${POD_SECURITY_LABEL} to privileged.`;
      const fault = `has the Pod Security level ${level}, which refuses the CNI plugin's pods their host paths. ${fix}`;
      yield* violation(namespace, fault, HINTS.cniReady);
    }
  },
};
