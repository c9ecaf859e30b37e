import * as faults from "../../core/pki/certificate-faults";
import { HINTS } from "../../core/linkerd/hints";
import { chainFindings } from "../certificates/chain";
import { identityOf } from "../certificates/identity";
import { type Rule, violation } from "../rule";

export const issuerCertificate: Rule = {
  name: "issuer-certificate",
  description: "The issuer is a P-256 CA that is in date, fit for mTLS, and signed by a trust anchor.",
  judgesArgs: true,
  *check(install) {
    const { certificate, issuer, bundles } = identityOf(install);
    if (!certificate || !issuer) return;
    const { now } = install.view;
    const hint = HINTS.issuerChain;
    yield* violation(issuer, faults.issuerAlgorithmFault(issuer.facts, install.version), HINTS.issuerAlgorithm);
    yield* violation(issuer, faults.validityFault(issuer.facts, now), HINTS.issuerValidity);
    yield* violation(issuer, faults.authorityFault(issuer.facts, 0));
    yield* violation(issuer, faults.issuerUsageFault(issuer.facts), hint);

    // Proxies do not look at an anchor's extended key usage. Go does, for serverAuth.
    const usageFault = (facts: faults.CertificateFacts, isAnchor: boolean): faults.Fault =>
      isAnchor ? faults.servingUsageFault(facts) : faults.issuerUsageFault(facts);
    for (const bundle of bundles) {
      const findings = [
        ...chainFindings({ file: certificate, leaf: issuer, bundle, now, hint, casBelow: 1, usageFault }),
      ];
      yield* findings;
      // The other copies would mostly say the same again.
      if (findings.length > 0) return;
    }
  },
};
