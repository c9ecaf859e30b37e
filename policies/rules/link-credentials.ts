import { EXTENSION_HINTS } from "../extensions/hints";
import { credentialsOf, linksOf } from "../extensions/links";
import { unchecked, violation } from "../finding";
import type { Rule } from "../rule";

const FIX = "Take the Link and its Secret as `linkerd multicluster link-gen` prints them, or use ClusterLink.";

export const linkCredentials: Rule = {
  name: "link-credentials",
  description: "Each Link must have a kubeconfig that leads to an API server.",
  *checkExtensions(site) {
    for (const link of linksOf(site)) {
      const slot = credentialsOf(site, link);
      if (slot.hidden) yield unchecked(slot, slot.hidden, EXTENSION_HINTS.linkCredentials);
      yield* violation(slot, slot.fault && `${slot.fault} ${FIX}`, EXTENSION_HINTS.linkCredentials);
    }
  },
};
