import { EXPIRY_WARNING_DAYS } from "../../core/linkerd/names";
import { under } from "../../core/problems";
import { DAY, later, rfc3339 } from "../../core/time";
import type { KeyPairArgs } from "../args";
import { suppliedKey } from "../roots/root";
import { readSuppliedInputs } from "../scope/inputs";
import { normalised } from "./generated";
import { type CertificateSource, declareSecret, type Issuing } from "./source";

/** Certificates that the user gives in the args. */
export function supplied(issuing: Issuing): CertificateSource {
  const { scope, signer } = issuing;
  return {
    serves: ({ given }) => given?.certPem !== undefined,
    fill(need) {
      const { path, judge } = need;
      const given = need.given as KeyPairArgs;
      const read = readSuppliedInputs(given);
      scope.check(async () => {
        const { certificates, problems } = await read;
        if (!certificates) return under(path, problems);
        const { notAfter } = certificates[0];
        if (problems.length === 0 && notAfter < later(new Date(), EXPIRY_WARNING_DAYS * DAY)) {
          scope.warn(`${path}.certPem ends on ${rfc3339(notAfter)}, and a supplied certificate is yours to renew.`);
        }
        return under(path, problems);
      });
      scope.check(async () => {
        const [{ certificates }, root] = await Promise.all([read, signer.checked]);
        return certificates ? under(path, judge(certificates, root.certificate)) : [];
      }, ["namespace", "linkerdVersion"]);
      const certPem = normalised(scope.after(given.certPem));
      declareSecret(issuing, need, { certPem, privateKeyPem: suppliedKey(scope, given.privateKeyPem) });
      return certPem;
    },
  };
}
