import { coreRef, describeObject } from "../core/kubernetes/manifest";
import { ADOPTED_ANNOTATION, isMadeBy } from "../core/kubernetes/ownership";
import { when } from "../core/problems";
import type { Guard } from "./guard";

export const namespaceGivenUp: Guard<"borrowedNamespace"> = {
  name: "namespace-given-up",
  refuses: "`createNamespace: false` for a namespace that the stack made, and so would delete.",
  about: "borrowedNamespace",
  async judge({ namespace }, evidence) {
    const ref = coreRef("Namespace", namespace);
    const live = await (await evidence.cluster()).get(ref);
    return when(
      live && isMadeBy(live, await evidence.ownerId()),
      "createNamespace",
      `false would delete ${describeObject(ref)} and all that is in it. To give it up safely, first run ` +
        `\`kubectl annotate namespace ${namespace} ${ADOPTED_ANNOTATION}=true\` and one update with createNamespace left on.`,
    );
  },
};
