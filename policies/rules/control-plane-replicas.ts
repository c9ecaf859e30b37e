import { HINTS } from "../../core/linkerd/hints";
import { CONTROL_PLANE_DEPLOYMENTS } from "../../core/linkerd/names";
import { count } from "../../core/problems";
import { haFault, type Rule, unchecked } from "../rule";
import { at, UNKNOWN } from "../stack/unknown";

export const controlPlaneReplicas: Rule = {
  name: "control-plane-replicas",
  description: "Under high availability, destination, identity and the proxy injector each have several replicas.",
  judgesArgs: true,
  *check(install) {
    const { highAvailability, linkerdConfig } = install;
    if (highAvailability === false) return;
    const { minimumReplicas } = install.view.settings;

    for (const name of CONTROL_PLANE_DEPLOYMENTS) {
      const deployment = install.find("Deployment", name);
      if (!deployment) {
        if (linkerdConfig) yield unchecked(linkerdConfig, `is in this stack, but ${name} is not.`, HINTS.replicas);
        continue;
      }
      const given = at(deployment.body, "spec", "replicas");
      if (given === UNKNOWN || (given === undefined && deployment.owners.length === 0)) {
        yield unchecked(deployment, "has a number of replicas that this run cannot see.", HINTS.replicas);
        continue;
      }
      const replicas = Number(given ?? 1);
      if (replicas >= minimumReplicas) continue;
      const fix = `Set spec.replicas, or the chart's controllerReplicas, to ${minimumReplicas} or more.`;
      yield* haFault(install, deployment, `has ${count(replicas, "replica")}`, fix, HINTS.replicas);
    }
  },
};
