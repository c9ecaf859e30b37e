import { anchorAlgorithmFault, parseFault, validityFault } from "../../core/pki/certificate-faults";
import { HINTS } from "../../core/linkerd/hints";
import { identityOf } from "../certificates/identity";
import { violation } from "../finding";
import type { Rule } from "../rule";

export const trustAnchors: Rule = {
  name: "trust-anchors",
  description: "Every trust anchor must use an algorithm that Linkerd supports, and be in date.",
  judgesArgs: true,
  *check(install) {
    for (const anchor of identityOf(install).anchors) {
      yield* violation(anchor, parseFault(anchor.facts, install.version), HINTS.certificateConfig);
      yield* violation(anchor, anchorAlgorithmFault(anchor.facts, install.version), HINTS.anchorAlgorithm);
      yield* violation(anchor, validityFault(anchor.facts, install.view.now), HINTS.anchorValidity);
    }
  },
};
