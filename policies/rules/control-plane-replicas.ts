import { HINTS } from "../../core/linkerd/hints";
import { CONTROL_PLANE_DEPLOYMENTS } from "../../core/linkerd/names";
import { count } from "../../core/problems";
import { unchecked } from "../finding";
import { haFault, type Rule } from "../rule";
import { misplaced } from "../stack/misplaced";
import { replicasOf } from "../stack/replicas";
import { UNKNOWN } from "../stack/unknown";

export const controlPlaneReplicas: Rule = {
  name: "control-plane-replicas",
  description: "Under high availability, destination, identity and the proxy injector must each have several replicas.",
  judgesArgs: true,
  *check(install) {
    const { highAvailability, linkerdConfig } = install;
    const { minimumReplicas } = install.view.settings;

    for (const name of CONTROL_PLANE_DEPLOYMENTS) {
      const deployment = install.find("Deployment", name);
      // A Deployment in the wrong namespace counts for no replica at all, with or without high availability.
      const strays = !deployment && linkerdConfig ? misplaced(install, "Deployment", name) : [];
      yield* strays;
      if (highAvailability === false || strays.length > 0) continue;
      if (!deployment) {
        if (linkerdConfig) yield unchecked(linkerdConfig, `is in this stack, but ${name} is not.`, HINTS.replicas);
        continue;
      }
      const { least, autoscaler } = replicasOf(install, deployment, minimumReplicas);
      if (least === UNKNOWN) {
        yield unchecked(deployment, "has a number of replicas that this run cannot see.", HINTS.replicas);
      } else if (!(least >= minimumReplicas)) {
        const [has, setting] = autoscaler
          ? ["can be scaled down to", `spec.${autoscaler.field} of ${autoscaler.object.title}`]
          : ["has", "spec.replicas, or the chart's controllerReplicas,"];
        const fix = `Set ${setting} to ${minimumReplicas} or more.`;
        yield* haFault(install, deployment, `${has} ${count(least, "replica")}`, fix, HINTS.replicas);
      }
    }
  },
};
