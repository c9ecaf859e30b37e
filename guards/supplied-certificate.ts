import { JUDGED_BY } from "../core/linkerd/names";
import { hoursBetween } from "../core/pki/lifetimes";
import { endOf, renewalAdvice } from "../core/pki/supplied";
import { type Problem, quote, under, when } from "../core/problems";
import { DAY, later, rfc3339 } from "../core/time";
import type { Renewal } from "./declarations";
import { type Guard, known, warnIf } from "./guard";

export const suppliedCertificate: Guard<"certificate"> = {
  name: "supplied-certificate",
  refuses:
    "A supplied issuer or serving certificate that Linkerd would reject, or that ends before its request renews.",
  about: "certificate",
  reads: () => JUDGED_BY,
  async judge({ path, supplied, signer, request: requested, judge }, { now }) {
    const [{ certificates, problems: unreadable }, { certificate: root }, request] = await Promise.all([
      supplied,
      signer,
      requested,
    ]);
    if (!certificates && unreadable.length > 0) return [];
    const file = known(path, certificates);
    const end = endOf(file, root);
    const problems = [...judge(file, root), ...(request ? shortfall(end, request, now) : [])];
    if (problems.length > 0 || end < now) return under(path, problems);
    const advice = request ? undefined : renewalAdvice(path, end, now);
    const outlived = root && end > later(root.notAfter, DAY) && rfc3339(root.notAfter);
    return [
      ...warnIf(advice, advice!),
      ...warnIf(outlived, `${path}.certPem ends after its root, and stops working with it on ${outlived}.`),
    ];
  },
};

/** CAs cut a lifetime short in silence: Vault, by default, to 32 days. */
function shortfall(end: Date, { name, renewsAt, earlyRenewalHours }: Renewal, now: Date): Problem[] {
  return when(
    hoursBetween(renewsAt, end) < earlyRenewalHours / 2,
    "certPem",
    `ends on ${rfc3339(end)}, but IssuerRequest ${quote(name)} counts on longer, and renews only from ${rfc3339(renewsAt)}. ` +
      `Set its validityHours to ${Math.floor(hoursBetween(now, end))}. For more, raise the CA's limit first, and then change validityHours.`,
  );
}
