import { selects } from "../../core/kubernetes/selectors";
import { unchecked } from "../finding";
import { haFault, type Rule } from "../rule";
import { podLabels } from "../stack/reach";
import { isSelector } from "../stack/shapes";
import { at, listAt } from "../stack/unknown";

export const haDisruption: Rule = {
  name: "ha-disruption",
  description: "Under high availability, draining or losing one node should not stop every replica of a component.",
  *check(install) {
    if (install.highAvailability === false || !install.view.complete) return;
    const isAwaited = (value: string): boolean => install.awaits("values", value);
    if (install.linkerdConfig && ["enablePodDisruptionBudget", "enablePodAntiAffinity"].some(isAwaited))
      return yield unchecked(install.linkerdConfig, "comes from chart values that are not known yet.");
    const selectors = install.cluster
      .filter(({ kind, namespace }) => kind === "PodDisruptionBudget" && namespace === install.namespace)
      .map(({ body }) => at(body, "spec", "selector"));

    for (const deployment of install.deployments) {
      const labels = podLabels(deployment);
      if (!labels || deployment.owners.length === 0) continue;
      if (!selectors.some((selector) => selector && (!isSelector(selector) || selects(selector, labels)))) {
        const fix = "Add one, or set the chart's enablePodDisruptionBudget.";
        yield* haFault(install, deployment, "has no PodDisruptionBudget", fix);
      }
      const pod = at(deployment.body, "spec", "template", "spec");
      if (!at(pod, "affinity", "podAntiAffinity") && listAt(pod, "topologySpreadConstraints").length === 0) {
        const fix = "Add podAntiAffinity, or set the chart's enablePodAntiAffinity.";
        yield* haFault(install, deployment, "may run all of its replicas on one node", fix);
      }
    }
  },
};
