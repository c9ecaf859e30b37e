/** Certificates that `@pulumi/tls` issues under the signer, and renews in any update. */
import * as pulumi from "@pulumi/pulumi";
import * as tls from "@pulumi/tls";
import { type CertificateSpec, commonNameOf } from "../../core/pki/cert-manager";
import { cappedLifetime, hoursBetween, type Lifetime } from "../../core/pki/lifetimes";
import { signingProblems } from "../../core/pki/supplied";
import { bundleOf, readCertificates } from "../../core/pki/x509";
import { under } from "../../core/problems";
import { withSdkSettings } from "../../core/sdk-internals";
import { describeDuration, HOUR } from "../../core/time";
import { NAMING_ARGS, P256 } from "../roots/root";
import { created, leftOutProblems } from "../scope/inputs";
import { onRealEngine } from "../scope/provider";
import type { Scope } from "../scope/scope";
import { type CertificateSource, declareSecret, type Issuing, type KeyPair, type Need } from "./source";

export function generated(issuing: Issuing): CertificateSource {
  let lifetime: Promise<Lifetime> | undefined;
  return {
    serves: () => true,
    fill(need) {
      requireSigning(issuing, need);
      const pair = generatedPair(issuing, need.name, need.spec, (lifetime ??= lifetimeUnder(issuing)));
      declareSecret(issuing, need, pair);
      return pair.certPem;
    },
  };
}

/** Refuses a supplied root that may not sign for this name. */
export function requireSigning({ scope, signer }: Issuing, { path, spec }: Need): void {
  scope.check(async () => {
    const { certificate } = await signer.checked;
    return certificate && !signer.generated ? under(path, signingProblems(certificate, spec.dnsName)) : [];
  }, NAMING_ARGS);
}

/** The lifetime to ask for, so that the certificate ends before its root. */
async function lifetimeUnder({ scope, signer, settings, path }: Issuing): Promise<Lifetime> {
  const wanted: Lifetime = settings[path];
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
  { scope, at: { parent }, signer, path }: Issuing,
  name: string,
  { dnsName, isCa }: CertificateSpec,
  lifetime: Promise<Lifetime>,
): KeyPair {
  // Named for the signer, so that a rotation brings new keys: it must also end the use of a leaked issuer key.
  const prefix = `${name}-${signer.name}`;
  const key = new tls.PrivateKey(`${prefix}-key`, P256, { parent });
  const named = (text: string): pulumi.Input<string> => scope.marks.steadyFrom(NAMING_ARGS, text);
  const hours = (field: keyof Lifetime): pulumi.Input<number> =>
    scope.marks.steadyFrom(
      [`${path}.validityHours`, `${path}.${field}`],
      lifetime.then((all) => all[field]),
    );
  const request = new tls.CertRequest(
    `${prefix}-request`,
    {
      privateKeyPem: key.privateKeyPemPkcs8,
      subject: { commonName: named(commonNameOf(dnsName)) },
      dnsNames: [named(dnsName)],
    },
    { parent },
  );
  scope.check(() => leftOutProblems(`${prefix}-request`, request.certRequestPem));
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
    {
      parent,
      transforms: onRealEngine() ? [withSdkSettings(renewable(scope, `${prefix}-cert`, lifetime))] : undefined,
    },
  );
  return {
    certPem: normalised(created(`${prefix}-cert`, scope.after(certPem))),
    privateKeyPem: pulumi.secret(scope.after(key.privateKeyPemPkcs8)),
  };
}

/** A renewal is a replacement, which `protect` would forbid. So it is lifted, for the update in which one is due. */
function renewable(scope: Scope, name: string, lifetime: Promise<Lifetime>): pulumi.ResourceTransform {
  return async ({ props, opts }) => {
    const [{ own }, { validityHours, earlyRenewalHours }] = await Promise.all([scope.history, lifetime]);
    const last = own.find(({ suffix }) => scope.name + suffix === name)?.outputs;
    if (!last) return undefined;
    // An hour early, since the provider looks at the clock after we do.
    const isDue = hoursBetween(new Date(), new Date(last.validityEndTime as string)) < earlyRenewalHours + 1;
    return isDue || last.validityPeriodHours !== validityHours
      ? { props, opts: { ...opts, protect: false } }
      : undefined;
  };
}

export function normalised(pem: pulumi.Output<string>): pulumi.Output<string> {
  return pulumi.unsecret(pem.apply((text) => bundleOf(readCertificates(text))));
}
