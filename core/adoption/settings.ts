/** The running settings that are no chart values: those of the webhooks, and the certificates' lifetimes. */
import { isDeepStrictEqual } from "node:util";
import { isEnforcers } from "../kubernetes/aks";
import { type LabelSelector, requirements, type SelectorRequirement } from "../kubernetes/selectors";
import type { WebhookEntry } from "../linkerd/webhooks";
import { valueAt } from "../overlay/paths";
import { hoursBetween, type Lifetime } from "../pki/lifetimes";
import { HOUR, parseGoDuration } from "../time";
import type { RunningCertificate } from "./running";

const SELECTORS = ["namespaceSelector", "objectSelector"] as const;
/** The API server's own. */
const DEFAULT_TIMEOUT = 10;

function termsBeyond(selector: LabelSelector | undefined, other: LabelSelector | undefined): SelectorRequirement[] {
  const sorted = (term: SelectorRequirement): object => ({ ...term, values: [...(term.values ?? [])].sort() });
  const others = requirements(other).map(sorted);
  return requirements(selector).filter((term) => !others.some((one) => isDeepStrictEqual(one, sorted(term))));
}

/** The args of a webhook that keep what `running` has and `wanted` lacks. */
export function keepingWebhook(running: WebhookEntry, wanted: WebhookEntry): Record<string, unknown> {
  const { failurePolicy, timeoutSeconds = DEFAULT_TIMEOUT } = running;
  const selectors = SELECTORS.flatMap((field) => {
    const matchExpressions = termsBeyond(running[field], wanted[field]).filter((term) => !isEnforcers(term));
    return matchExpressions.length > 0 ? [[field, { matchExpressions }]] : [];
  });
  return {
    ...(failurePolicy !== wanted.failurePolicy && { failurePolicy }),
    ...(timeoutSeconds !== (wanted.timeoutSeconds ?? DEFAULT_TIMEOUT) && { timeoutSeconds }),
    ...Object.fromEntries(selectors),
  };
}

/** The exclusions that `wanted` adds. They keep the cluster able to recover, so no arg takes them away. */
export function addedExclusions(running: WebhookEntry, wanted: WebhookEntry): string[] {
  const isImplied = ({ key, operator, values = [] }: SelectorRequirement, field: (typeof SELECTORS)[number]): boolean =>
    operator === "NotIn" &&
    requirements(running[field]).some(
      (term) => term.key === key && term.operator === operator && values.every((one) => term.values?.includes(one)),
    );
  return SELECTORS.flatMap((field) =>
    termsBeyond(wanted[field], running[field]).filter((term) => !isImplied(term, field)),
  ).map(({ key, operator, values }) => [key, operator, values?.join(",") ?? []].flat().join(" "));
}

/** The args that keep a certificate's lifetime, where `wanted` would change it. */
export function keepingLifetime({ chain, order }: RunningCertificate, wanted: Lifetime): Partial<Lifetime> {
  const ordered = (field: string): number | undefined => {
    const duration = parseGoDuration(valueAt(order, "spec", field) as string | undefined);
    return duration && Math.round(duration / HOUR);
  };
  const validityHours =
    ordered("duration") ?? (chain[0] && Math.round(hoursBetween(chain[0].notBefore, chain[0].notAfter)));
  const earlyRenewalHours = ordered("renewBefore");
  // A CA may backdate a certificate, and a year may have a day more.
  const isOther = validityHours && Math.abs(validityHours - wanted.validityHours) > wanted.validityHours / 100;
  return {
    ...(isOther && { validityHours }),
    ...(earlyRenewalHours && earlyRenewalHours !== wanted.earlyRenewalHours && { earlyRenewalHours }),
  };
}
