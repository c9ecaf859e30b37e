/** Certificates below a root: generated or supplied. */
import * as pulumi from "@pulumi/pulumi";
import * as tls from "@pulumi/tls";
import { type CertificateSpec, commonNameOf } from "../../core/pki/cert-manager";
import { cappedLifetime, hoursBetween, type Lifetime } from "../../core/pki/lifetimes";
import { EXPIRY_WARNING_DAYS } from "../../core/linkerd/names";
import { type Problem, under } from "../../core/problems";
import { DAY, describeDuration, HOUR, later, rfc3339 } from "../../core/time";
import { bundleOf, type Certificate, readCertificates } from "../../core/pki/x509";
import type { KeyPairArgs } from "../args";
import { readSuppliedInputs } from "../scope/inputs";
import { type DeclaredRoot, P256, suppliedKey } from "../roots/root";
import type { Scope } from "../scope/scope";

export interface KeyPair {
  readonly certPem: pulumi.Output<string>;
  readonly privateKeyPem: pulumi.Output<string>;
}

/** Who issues, and where the resources go. */
export interface Issuing {
  readonly scope: Scope;
  readonly parent: pulumi.Resource;
  readonly signer: DeclaredRoot;
}

/** The lifetime to ask for, so that the certificate ends before its root. `path` names it in the warning. */
export async function lifetimeUnder({ scope, signer }: Issuing, path: string, wanted: Lifetime): Promise<Lifetime> {
  const { certificate, problems } = await signer.checked;
  // A root that is still to be made will be a little older than its certificates.
  const hoursLeft = certificate ? hoursBetween(new Date(), certificate.notAfter) : signer.validityHours;
  const lifetime = cappedLifetime(wanted, hoursLeft);
  if (lifetime !== wanted && problems.length === 0) {
    scope.warn(
      `${path}: ${wanted.validityHours} hours would outlive the root "${signer.name}", which has ` +
        `${describeDuration(hoursLeft * HOUR)} left. Issuing for ${lifetime.validityHours} hours.`,
    );
  }
  return lifetime;
}

export function generatedPair(
  { parent, signer }: Issuing,
  name: string,
  { dnsName, isCa }: CertificateSpec,
  lifetime: Promise<Lifetime>,
): KeyPair {
  // Named for the signer, so that a rotation brings new keys: it must also end the use of a leaked issuer key.
  const prefix = `${name}-${signer.name}`;
  const key = new tls.PrivateKey(`${prefix}-key`, P256, { parent });
  const request = new tls.CertRequest(
    `${prefix}-request`,
    { privateKeyPem: key.privateKeyPemPkcs8, subject: { commonName: commonNameOf(dnsName) }, dnsNames: [dnsName] },
    { parent },
  );
  const { certPem } = new tls.LocallySignedCert(
    `${prefix}-cert`,
    {
      certRequestPem: request.certRequestPem,
      // The provider reissues for a changed CA only if the old one ended in a newline.
      caCertPem: pulumi.interpolate`${signer.certPem}\n`,
      caPrivateKeyPem: signer.privateKeyPem!,
      isCaCertificate: isCa,
      allowedUses: isCa ? ["cert_signing", "crl_signing"] : ["digital_signature", "server_auth"],
      validityPeriodHours: lifetime.then(({ validityHours }) => validityHours),
      earlyRenewalHours: lifetime.then(({ earlyRenewalHours }) => earlyRenewalHours),
    },
    { parent },
  );
  return { certPem: normalised(certPem), privateKeyPem: pulumi.secret(key.privateKeyPemPkcs8) };
}

function normalised(pem: pulumi.Output<string>): pulumi.Output<string> {
  return pulumi.unsecret(pem.apply((text) => bundleOf(readCertificates(text))));
}

export function suppliedPair(
  { scope, signer }: Issuing,
  path: string,
  given: KeyPairArgs,
  judge: (file: readonly Certificate[], signer?: Certificate) => Problem[],
): KeyPair {
  scope.check(async () => {
    const [{ certificates, problems }, root] = await Promise.all([readSuppliedInputs(given), signer.checked]);
    if (!certificates) return under(path, problems);
    const { notAfter } = certificates[0];
    if (problems.length === 0 && notAfter < later(new Date(), EXPIRY_WARNING_DAYS * DAY)) {
      scope.warn(`${path}.certPem ends on ${rfc3339(notAfter)}, and a supplied certificate is yours to renew.`);
    }
    return under(path, [...problems, ...judge(certificates, root.certificate)]);
  });
  return { certPem: normalised(scope.after(given.certPem)), privateKeyPem: suppliedKey(scope, given.privateKeyPem) };
}
