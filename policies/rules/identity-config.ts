import { keyMatchFault } from "../../core/certificate-faults";
import { HINTS } from "../../core/hints";
import { ISSUER_SECRET, TRUST_ROOTS_CONFIG_MAP } from "../../core/names";
import { identityOf } from "../certificates/identity";
import { absent, obstacles, unforeseen } from "../certificates/slots";
import { type Rule, violation } from "../rule";
import { at } from "../stack/unknown";

export const identityConfig: Rule = {
  name: "identity-config",
  description: "The issuer's Secret has the keys of its scheme, everything in it can be read, and its key matches.",
  *check(install) {
    const hint = HINTS.certificateConfig;
    const { linkerdConfig } = install;
    if (linkerdConfig && !install.values && (install.view.complete || at(linkerdConfig.data, "values"))) {
      const fault = 'has no YAML map under the key "values". Let Linkerd\'s chart write it.';
      if (linkerdConfig.owners.length > 0) yield* violation(linkerdConfig, fault, HINTS.linkerdConfig);
    }

    const { secret, certificate, key, issuer, inSecret, bundles } = identityOf(install);
    for (const bundle of bundles) if (bundle !== inSecret) yield* obstacles([bundle], hint);
    if (!secret || !certificate || !key) {
      const neededBy = linkerdConfig ?? bundles[0];
      if (neededBy) yield absent(install, neededBy, "Secret", ISSUER_SECRET, hint);
      return;
    }
    if (bundles.length === 0) yield absent(install, secret, "ConfigMap", TRUST_ROOTS_CONFIG_MAP, HINTS.issuerChain);
    yield* obstacles([certificate, key, ...(inSecret ? [inSecret] : [])], hint);
    yield* unforeseen(certificate, issuer, hint);
    if (certificate.value && key.value) yield* violation(issuer!, keyMatchFault(certificate.value[0], key.value), hint);
  },
};
