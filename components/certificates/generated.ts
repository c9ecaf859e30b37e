/** Certificates that `@pulumi/tls` issues under the signer, and renews in any update. */
import * as pulumi from "@pulumi/pulumi";
import * as tls from "@pulumi/tls";
import { NAMING_ARGS } from "../../core/linkerd/names";
import { type CertificateSpec, commonNameOf } from "../../core/pki/cert-manager";
import { cappedLifetime, hoursBetween, type Lifetime } from "../../core/pki/lifetimes";
import { bundleOf, readCertificates } from "../../core/pki/x509";
import { describeDuration, HOUR } from "../../core/time";
import { P256 } from "../roots/root";
import { expiryOf } from "../roots/root-set";
import { created, faultIfAbsent } from "../scope/inputs";
import { savedChild } from "../scope/record";
import type { Scope } from "../scope/scope";
import { type CertificateSource, declareSecret, type Issuing, type KeyPair, type Need } from "./source";

export function generated(issuing: Issuing): CertificateSource {
  let lifetime: Promise<Lifetime> | undefined;
  return {
    serves: () => true,
    fill(need) {
      declareSigning(issuing, need);
      const pair = generatedPair(issuing, need.name, need.spec, (lifetime ??= lifetimeUnder(issuing)));
      declareSecret(issuing, need, pair);
      return { expiry: expiryOf(pair.certPem) };
    },
  };
}

export function declareSigning({ scope, signer, settings }: Issuing, { path, spec, purpose }: Need): void {
  const isDelegated = settings.certManager.enabled && spec.isCa;
  scope.gate.declare("signing", { path, dnsName: spec.dnsName, purpose, signer: signer.reading, isDelegated });
}

/** The lifetime to ask for, so that the certificate ends before its root. */
async function lifetimeUnder({ scope, signer, settings, path }: Issuing): Promise<Lifetime> {
  const wanted: Lifetime = settings[path];
  const { certificate } = await signer.reading;
  // A root that is still to be made will be a little older than its certificates.
  const hoursLeft = certificate ? hoursBetween(new Date(), certificate.notAfter) : signer.validityHours;
  const lifetime = cappedLifetime(wanted, hoursLeft);
  if (lifetime !== wanted && hoursLeft > 0) {
    scope.gate.warn(
      `${path}: ${wanted.validityHours} hours would outlive the root "${signer.name}", which has ` +
        `${describeDuration(hoursLeft * HOUR)} left. Issuing for ${lifetime.validityHours} hours.`,
    );
  }
  return lifetime;
}

export function generatedPair(
  issuing: Issuing,
  name: string,
  { dnsName, isCa }: CertificateSpec,
  lifetime: Promise<Lifetime>,
): KeyPair {
  const { scope, signer, path } = issuing;
  // A renewal replaces these resources and a rotation deletes them, which the option `protect` would forbid.
  const opts = { parent: issuing.at.parent, protect: false };
  // Named for the signer, so that a rotation brings new keys: it must also end the use of a leaked issuer key.
  const prefix = `${name}-${signer.name}`;
  const key = new tls.PrivateKey(`${prefix}-key`, P256, opts);
  const named = (text: string): pulumi.Input<string> => scope.marks.steadyFrom(NAMING_ARGS, text);
  const hours = (field: keyof Lifetime): pulumi.Input<number> =>
    scope.marks.steadyFrom(
      [`${path}.validityHours`, `${path}.${field}`],
      lifetime.then((all) => all[field]),
    );
  const unit = signer.generated
    ? undefined
    : distinguishing(issuing, `${prefix}-request`, dnsName, renewalOf(scope, `${prefix}-cert`, lifetime));
  const request = new tls.CertRequest(
    `${prefix}-request`,
    {
      privateKeyPem: key.privateKeyPemPkcs8,
      subject: { commonName: named(commonNameOf(dnsName)), organizationalUnit: unit },
      dnsNames: [named(dnsName)],
    },
    opts,
  );
  scope.gate.declare("needed", { name: `${prefix}-request`, fault: faultIfAbsent(request.certRequestPem) });
  const { certPem } = new tls.LocallySignedCert(
    `${prefix}-cert`,
    {
      certRequestPem: request.certRequestPem,
      // The provider reissues for a changed CA only if the old one ended in a newline.
      caCertPem: pulumi.interpolate`${signer.certPem}\n`,
      caPrivateKeyPem: signer.privateKeyPem!,
      isCaCertificate: isCa,
      allowedUses: isCa ? ["cert_signing", "crl_signing"] : ["digital_signature", "server_auth"],
      validityPeriodHours: hours("validityHours"),
      earlyRenewalHours: hours("earlyRenewalHours"),
    },
    opts,
  );
  return {
    certPem: normalised(created(scope.gate, `${prefix}-cert`, scope.gate.after(certPem))),
    privateKeyPem: pulumi.secret(scope.gate.after(key.privateKeyPemPkcs8)),
  };
}

/** Whether this update reissues a certificate that the stack has. */
async function renewalOf(scope: Scope, name: string, lifetime: Promise<Lifetime>): Promise<boolean> {
  const [last, { validityHours, earlyRenewalHours }] = await Promise.all([savedChild(scope, name), lifetime]);
  if (!last) return false;
  // An hour early, since the provider looks at the clock after we do.
  const isDue = hoursBetween(new Date(), new Date(last.outputs.validityEndTime as string)) < earlyRenewalHours + 1;
  return isDue || last.outputs.validityPeriodHours !== validityHours;
}

/**
 * A unit for a certificate that would have its root's very subject, which some verifiers take for self-signed. One that
 * is deployed without it stays so until it renews.
 */
async function distinguishing(
  { scope, signer }: Issuing,
  request: string,
  dnsName: string,
  isRenewing: Promise<boolean>,
): Promise<string> {
  const [{ certificate }, last] = await Promise.all([signer.reading, savedChild(scope, request)]);
  const had = (last?.outputs.subject as { organizationalUnit?: string } | undefined)?.organizationalUnit;
  const isNeeded = certificate?.subject === `CN=${commonNameOf(dnsName)}` && (!last || (await isRenewing));
  return (had || (isNeeded ? "issuer" : undefined)) as string;
}

export function normalised(pem: pulumi.Output<string>): pulumi.Output<string> {
  return pulumi.unsecret(pem.apply((text) => bundleOf(readCertificates(text))));
}
