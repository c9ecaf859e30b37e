import * as faults from "../../core/pki/certificate-faults";
import { HINTS } from "../../core/linkerd/hints";
import { chainFindings, unreadableIn } from "../certificates/chain";
import { identityOf } from "../certificates/identity";
import { violation } from "../finding";
import type { Rule } from "../rule";

export const issuerCertificate: Rule = {
  name: "issuer-certificate",
  description: "The issuer must be a P-256 CA that is in date, fit for mTLS, and signed by a trust anchor.",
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
    yield* unreadableIn([certificate], install.version, HINTS.certificateConfig);

    const purpose = { version: install.version, proxies: install.proxyNames };
    for (const bundle of bundles) {
      const findings = [...chainFindings({ file: certificate, leaf: issuer, bundle, now, hint, purpose })];
      yield* findings;
      // The other copies would mostly say the same again.
      if (findings.length > 0) return;
    }
  },
};
