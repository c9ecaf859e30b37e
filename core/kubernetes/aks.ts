import { isDeepStrictEqual } from "node:util";
import { type LabelSelector, requirements, type SelectorRequirement } from "./selectors";

/** The label keys that AKS's admissions enforcer adds to every webhook's namespace selector. */
const ENFORCED_KEYS = ["control-plane", "kubernetes.azure.com/managedby"];

export function isEnforcers({ key, operator }: SelectorRequirement): boolean {
  return ENFORCED_KEYS.includes(key) && (operator === "NotIn" || operator === "DoesNotExist");
}

/** Whether the live selector is the wanted one plus the enforcer's terms, and nothing else. */
export function differsOnlyByEnforcer(live: LabelSelector | undefined, wanted: LabelSelector | undefined): boolean {
  const [liveTerms, wantedTerms] = [requirements(live), requirements(wanted)];
  const extra = liveTerms.filter((term) => !wantedTerms.some((own) => isDeepStrictEqual(own, term)));
  return (
    extra.length > 0 &&
    extra.every(isEnforcers) &&
    wantedTerms.every((own) => liveTerms.some((term) => isDeepStrictEqual(own, term)))
  );
}
