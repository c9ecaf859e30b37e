import { HINTS } from "../../core/linkerd/hints";
import { CONTROL_PLANE_DEPLOYMENTS } from "../../core/linkerd/names";
import { count } from "../../core/problems";
import { type Rule, unchecked, violation } from "../rule";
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
      if (highAvailability === UNKNOWN) {
        const reason = `has ${count(replicas, "replica")}, and whether this is an HA install is not known yet.`;
        yield unchecked(deployment, reason, HINTS.replicas);
      } else {
        const fix = `Set spec.replicas, or the chart's controllerReplicas, to ${minimumReplicas} or more.`;
        yield* violation(
          deployment,
          `has ${count(replicas, "replica")} under high availability. ${fix}`,
          HINTS.replicas,
        );
      }
    }
  },
};
