import { keyMatchFault } from "../../core/pki/certificate-faults";
import { HINTS } from "../../core/linkerd/hints";
import { ISSUER_SECRET, TRUST_ROOTS_CONFIG_MAP } from "../../core/linkerd/names";
import { quote } from "../../core/problems";
import { identityOf } from "../certificates/identity";
import { absent, obstacles, unforeseen } from "../certificates/slots";
import { violation } from "../finding";
import type { Rule } from "../rule";
import type { Install } from "../stack/install";
import type { StackObject } from "../stack/objects";
import { misplaced } from "../stack/misplaced";
import { at, UNKNOWN } from "../stack/unknown";

/** The chart takes these as text too, as a stack's config often gives them. Linkerd's programs then cannot read it. */
const TYPED_VALUES = {
  cniEnabled: "boolean",
  controllerReplicas: "number",
  disableHeartBeat: "boolean",
  enablePodAntiAffinity: "boolean",
  enablePodDisruptionBudget: "boolean",
  highAvailability: "boolean",
};

function valuesFault({ values, view }: Install, { data, owners }: StackObject): string | undefined {
  if (!values && owners.length > 0 && (view.complete || at(data, "values"))) {
    return `has no YAML map under the key "values". Let Linkerd's chart write it.`;
  }
  for (const [key, type] of Object.entries(TYPED_VALUES)) {
    const value = at(values, key);
    if (value === undefined || value === UNKNOWN || typeof value === type) continue;
    return `has the value ${key}: ${quote(value)}, which Linkerd cannot read. Give a ${type}, without quotes.`;
  }
  return undefined;
}

export const identityConfig: Rule = {
  name: "identity-config",
  description: "The issuer's Secret must be in place and readable, with the keys of its scheme and a matching key.",
  *check(install) {
    const hint = HINTS.certificateConfig;
    const { linkerdConfig } = install;
    if (linkerdConfig) yield* violation(linkerdConfig, valuesFault(install, linkerdConfig), HINTS.linkerdConfig);

    const { secret, certificate, key, issuer, trustRoots, inSecret, bundles } = identityOf(install);
    if (linkerdConfig && !trustRoots) {
      const roots = ["ConfigMap", TRUST_ROOTS_CONFIG_MAP, HINTS.issuerChain] as const;
      const isExternal = at(install.values, "identity", "externalCA") === true;
      yield* isExternal ? [absent(install, linkerdConfig, ...roots)] : misplaced(install, ...roots);
    }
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
