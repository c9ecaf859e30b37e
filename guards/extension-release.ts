import { readConfig } from "../cluster/rotation";
import { argOf, EXTENSIONS } from "../core/linkerd/extensions";
import { type LinkerdVersion, parseVersion } from "../core/linkerd/version";
import { type Problem, quote, when } from "../core/problems";
import { configuredValue } from "../core/rotation/live";
import { type Guard, unlessOnItsWay } from "./guard";

export const extensionRelease: Guard<"extension"> = {
  name: "extension-release",
  refuses:
    "Another chart than the extension's, and viz or multicluster without a control plane, ahead of it, or more than one milestone behind it.",
  about: "extension",
  reads: ({ settings, id }) => [
    "linkerdVersion",
    "charts",
    ...(["charts", "chartVersion"] as const).map((field) => argOf(settings, id, field)),
    ...(settings.controlPlane.enabled ? [] : (["namespace", "linkerdNamespace"] as const)),
  ],
  async judge({ settings, id, release: { wanted: chart }, render }, evidence) {
    const { clusterRole } = EXTENSIONS[id];
    const named = settings.extensions[id].chartName ? await render() : [];
    if (named.length > 0 && !named.some(({ metadata }) => metadata.name === clusterRole))
      return when(
        true,
        argOf(settings, id, "chartName"),
        `leads to a chart without ${clusterRole}. Name the chart of this extension.`,
      );
    // The CNI plugin has releases of its own, and comes before the control plane.
    if (id === "cni") return [];
    const against = ({ minor, text }: LinkerdVersion): Problem[] =>
      when(
        chart.minor > minor || chart.minor < minor - 1,
        argOf(settings, id, "chartVersion"),
        `the chart is of ${chart.text}, and the control plane of ${text}. An extension follows the control plane, and may ` +
          "be one milestone behind it: use the chart of that release.",
      );
    if (settings.controlPlane.enabled) return against(settings.version);

    const config = await readConfig(await evidence.cluster(), settings.namespace);
    const running = parseVersion(configuredValue(config, "linkerdVersion") ?? "") ?? settings.version;
    const absent = when(
      !config,
      settings.alone ? "linkerdNamespace" : `extensions.${id}`,
      `no control plane runs in ${quote(settings.namespace)}, so its pods would get no proxy. Install that first, and if this stack does, name it in dependsOn.`,
    );
    // An extension that has fallen behind must still renew.
    return unlessOnItsWay(evidence, config && chart.minor > running.minor ? against(running) : absent);
  },
};
