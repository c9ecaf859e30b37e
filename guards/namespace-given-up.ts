import { coreRef, describeObject } from "../core/kubernetes/manifest";
import { ADOPTED_ANNOTATION, isMadeBy } from "../core/kubernetes/ownership";
import { when } from "../core/problems";
import { type Guard, unlessOnItsWay } from "./guard";

export const namespaceGivenUp: Guard<"borrowedNamespace"> = {
  name: "namespace-given-up",
  refuses: "`createNamespace: false` for a namespace that does not exist, or that the stack made and so would delete.",
  about: "borrowedNamespace",
  async judge({ namespace, path }, evidence) {
    const ref = coreRef("Namespace", namespace);
    const live = await (await evidence.cluster()).get(ref);
    if (!live) {
      const fix = "Create it first and name that resource in dependsOn, or remove this arg.";
      // The guard exempt-namespace says the same of Linkerd's own.
      const isSaid = evidence.declared("exemption").some((one) => one.namespace === namespace);
      return unlessOnItsWay(
        evidence,
        when(!isSaid, path, `is false, and ${describeObject(ref)} does not exist. ${fix}`),
      );
    }
    return when(
      isMadeBy(live, await evidence.ownerId()),
      path,
      `false would delete ${describeObject(ref)} and all that is in it. To give it up safely, first run ` +
        `\`kubectl annotate namespace ${namespace} ${ADOPTED_ANNOTATION}=true\` and one update with ${path} left on.`,
    );
  },
};
