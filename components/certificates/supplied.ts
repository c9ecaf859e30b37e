import { EXPIRY_WARNING_DAYS } from "../../core/linkerd/names";
import { hoursBetween } from "../../core/pki/lifetimes";
import { endOf } from "../../core/pki/supplied";
import { type Problem, quote, under, when } from "../../core/problems";
import { DAY, later, rfc3339 } from "../../core/time";
import type { KeyPairArgs } from "../args";
import { suppliedKey } from "../roots/root";
import { readSuppliedInputs } from "../scope/inputs";
import { normalised } from "./generated";
import { type Request, requestBehind } from "./requests";
import { type CertificateSource, declareSecret, type Issuing, JUDGED_BY } from "./source";

/** Certificates that the user gives in the args. */
export function supplied(issuing: Issuing): CertificateSource {
  const { scope, signer } = issuing;
  return {
    serves: ({ given }) => given?.certPem !== undefined,
    fill(need) {
      const { path, judge } = need;
      const given = need.given as KeyPairArgs;
      const read = readSuppliedInputs(given);
      const standing = Promise.all([read, signer.checked]).then(([{ certificates, key }, { certificate: root }]) => {
        if (!certificates) return undefined;
        const [end, request] = [endOf(certificates, root), requestBehind(key)];
        const isEnding = !request && end < later(new Date(), EXPIRY_WARNING_DAYS * DAY);
        const advice = `${path}.certPem ends on ${rfc3339(end)}, and a supplied certificate is yours to renew.`;
        return { certificates, root, end, request, advice: isEnding ? advice : undefined };
      });

      scope.check(async () => under(path, (await read).problems));
      scope.check(async () => {
        const found = await standing;
        if (!found) return [];
        const { certificates, root, end, request, advice } = found;
        const problems = [...judge(certificates, root), ...(request ? shortfall(end, request) : [])];
        if (problems.length > 0 || end < new Date()) return under(path, problems);
        if (advice) scope.warn(advice);
        if (root && end > later(root.notAfter, DAY))
          scope.warn(`${path}.certPem ends after its root, and stops working with it on ${rfc3339(root.notAfter)}.`);
        return [];
      }, JUDGED_BY);

      const certPem = normalised(scope.after(given.certPem));
      declareSecret(issuing, need, { certPem, privateKeyPem: suppliedKey(scope, given.privateKeyPem) });
      return {
        expiry: certPem.apply(async () => rfc3339((await standing)!.end)),
        advice: certPem.apply(async () => (await standing)!.advice),
      };
    },
  };
}

/** CAs cut a lifetime short in silence: Vault, by default, to 32 days. */
function shortfall(end: Date, { name, renewsAt, earlyRenewalHours }: Request): Problem[] {
  const granted = Math.floor(hoursBetween(new Date(), end));
  return when(
    hoursBetween(renewsAt, end) < earlyRenewalHours / 2,
    "certPem",
    `ends on ${rfc3339(end)}, but IssuerRequest ${quote(name)} counts on longer, and renews only from ${rfc3339(renewsAt)}. ` +
      `Set its validityHours to ${granted}. For more, raise the CA's limit first, and then change validityHours.`,
  );
}
