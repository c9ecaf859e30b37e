import { endOf, renewalAdvice } from "../../core/pki/supplied";
import { sha256 } from "../../core/pki/x509";
import { rfc3339 } from "../../core/time";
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
      const request = read.then(({ key }) => key && scope.run.renewals.get(sha256(key.pkcs8Pem)));
      scope.gate.declare("pem", { path, supplied: read });
      scope.gate.declare("certificate", { path, supplied: read, signer: signer.reading, request, judge });

      const certPem = normalised(scope.gate.after(given.certPem));
      declareSecret(issuing, need, { certPem, privateKeyPem: suppliedKey(scope, given.privateKeyPem) });
      const end = certPem.apply(async () => endOf((await read).certificates!, (await signer.reading).certificate));
      return {
        expiry: end.apply(rfc3339),
        advice: end.apply(async (date) => ((await request) ? undefined : renewalAdvice(path, date, new Date()))),
      };
    },
  };
}
