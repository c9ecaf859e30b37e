import { HINTS, webhookHints } from "../../core/linkerd/hints";
import { count } from "../../core/problems";
import { DAY, describeDuration, rfc3339 } from "../../core/time";
import { identityOf } from "../certificates/identity";
import { type Serving, servingOf } from "../certificates/serving";
import { certificatesIn, type CertificateSlot, type Held } from "../certificates/slots";
import { vizServingOf } from "../extensions/viz";
import { type Finding, violation } from "../finding";
import type { Rule } from "../rule";
import type { View } from "../stack/install";

export const certificateExpiry: Rule = {
  name: "certificate-expiry",
  description: "A certificate should be renewed well before its end.",
  *check(install) {
    const { view } = install;
    const { anchors, certificate, issuer } = identityOf(install);
    yield* expiring(inDate(anchors, view), view, HINTS.anchorExpiry);
    yield* expiring(wholeFile(certificate, issuer, view), view, HINTS.issuerExpiry);
    for (const one of servingOf(install)) yield* expiring(served(one, view), view, webhookHints(one.webhook).expiry);
  },
  *checkExtensions(site) {
    for (const one of vizServingOf(site)) yield* expiring(served(one, site.view), site.view, one.hints.expiry);
  },
};

function served({ certificate, leaf, bundles }: Serving<unknown>, view: View): Held[] {
  return [...wholeFile(certificate, leaf, view), ...inDate(bundles.flatMap(certificatesIn), view)];
}

/** Other rules block these once they have expired. */
function inDate(certificates: readonly Held[], { now }: View): Held[] {
  return certificates.filter(({ facts }) => facts.notAfter >= now);
}

function wholeFile(file: CertificateSlot | undefined, leaf: Held | undefined, view: View): Held[] {
  return file && leaf ? [...inDate([leaf], view), ...certificatesIn(file).slice(1)] : [];
}

function expiring(certificates: readonly Held[], { now, settings }: View, hint: string): Finding[] {
  return certificates.flatMap((held) => {
    const { notAfter } = held.facts;
    const left = notAfter.getTime() - now.getTime();
    if (left >= settings.expiryWarningDays * DAY) return [];
    const end = held.resource ? `lasts ${describeDuration(left)}` : `ends on ${rfc3339(notAfter)}`;
    const fix = "Renew it, or lower settings.expiryWarningDays if it is short-lived on purpose.";
    return violation(held, `${end}, so it has under ${count(settings.expiryWarningDays, "day")} left. ${fix}`, hint);
  });
}
