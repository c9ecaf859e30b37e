/**
 * What Linkerd needs of a certificate in each role. Each function returns what is wrong, as the rest of a sentence
 * about the certificate and with the fix, or undefined. Components refuse these faults and the packs report them.
 */
import type { PrivateKey } from "./pem";
import { rfc3339 } from "../time";
import { has, type LinkerdVersion } from "../linkerd/version";
import { ANY_EXTENDED_USAGE, type Certificate, CLIENT_AUTH, SERVER_AUTH } from "./x509";

export type Fault = string | undefined;

/** What can be known of a certificate before it is issued. */
export type CertificateFacts = Pick<
  Certificate,
  | "subject"
  | "notBefore"
  | "notAfter"
  | "keyAlgorithm"
  | "details"
  | "extendedKeyUsage"
  | "subjectAltNames"
  | "namesHost"
>;

/** An unknown version is taken for a current one. */
function acceptsRsa(version: LinkerdVersion | undefined): boolean {
  return !version || has(version, { stable: "2.12", edge: "22.8.2" });
}

function algorithmFault(certificate: CertificateFacts, allowed: readonly string[]): Fault {
  const actual = `${certificate.keyAlgorithm} signed with ${certificate.details.signatureAlgorithm}`;
  return allowed.includes(actual) ? undefined : `is ${actual}. Linkerd needs ${allowed.join(", or ")}.`;
}

const P256 = "P-256 signed with ECDSA-SHA256";
const P256_UNDER_RSA = "P-256 signed with RSA-SHA256";

export function anchorAlgorithmFault(anchor: CertificateFacts, version?: LinkerdVersion): Fault {
  const rsa = [P256_UNDER_RSA, "RSA-2048 signed with RSA-SHA256", "RSA-4096 signed with RSA-SHA256"];
  return algorithmFault(anchor, acceptsRsa(version) ? [P256, ...rsa] : [P256]);
}

export function issuerAlgorithmFault(issuer: CertificateFacts, version?: LinkerdVersion): Fault {
  return algorithmFault(issuer, acceptsRsa(version) ? [P256, P256_UNDER_RSA] : [P256]);
}

export function validityFault({ notBefore, notAfter }: CertificateFacts, now: Date): Fault {
  if (now > notAfter) return `expired on ${rfc3339(notAfter)}. Replace it with one that is in date.`;
  if (now < notBefore) return `is not valid until ${rfc3339(notBefore)}. Wait until then, or check the clock.`;
  return undefined;
}

/** Whether a certificate can sign others, with `casBelow` more CAs between it and the leaves. */
export function authorityFault({ details }: CertificateFacts, casBelow: number): Fault {
  if (!details.isCa) return "is not a CA. Issue it with basicConstraints CA:TRUE.";
  if (!details.maySignCertificates) return "may not sign certificates. Add keyCertSign to its key usage.";
  if (details.pathLength !== undefined && details.pathLength < casBelow) {
    return `has a path length of ${details.pathLength}. Issue it with ${casBelow} or more, or with no limit.`;
  }
  return undefined;
}

/** Proxies verify peers as both client and server, and want each purpose by name in every CA below the anchor. */
export function issuerUsageFault({ extendedKeyUsage: usage }: CertificateFacts): Fault {
  if (!usage || (usage.includes(SERVER_AUTH) && usage.includes(CLIENT_AUTH))) return undefined;
  return "has an extended key usage without both serverAuth and clientAuth, so proxies would reject each other. Issue it with both, or with none.";
}

export function servingUsageFault({ extendedKeyUsage: usage }: CertificateFacts): Fault {
  if (!usage || usage.includes(SERVER_AUTH) || usage.includes(ANY_EXTENDED_USAGE)) return undefined;
  return "has an extended key usage without serverAuth. Issue it with serverAuth.";
}

export function hostFault(certificate: CertificateFacts, host: string): Fault {
  if (certificate.namesHost(host)) return undefined;
  const found = certificate.subjectAltNames ? `names ${certificate.subjectAltNames}` : "has no SAN";
  return `${found}. Issue it with the DNS SAN ${host}; a common name does not count.`;
}

export function keyMatchFault(certificate: Certificate, { key }: PrivateKey): Fault {
  return certificate.matchesKey(key) ? undefined : "does not match its private key. Give the key it was issued for.";
}

/** What makes Go refuse a certificate anywhere in a chain. It does not check the anchor's own signature. */
export function verifierFault({ details }: CertificateFacts, isAnchor: boolean): Fault {
  const { unknownCriticalExtension: extension, signatureAlgorithm } = details;
  if (extension) return `has the critical extension ${extension}, which Linkerd does not know. Issue it without.`;
  const isWeak = !isAnchor && signatureAlgorithm.endsWith("SHA1");
  return isWeak ? `is signed with ${signatureAlgorithm}, which Linkerd refuses. Sign it with SHA-256.` : undefined;
}

/** Whether a CA's name constraints allow the DNS names of the certificates below it. */
export function nameConstraintFault(
  { details }: CertificateFacts,
  below: readonly Pick<CertificateFacts, "subjectAltNames">[],
): Fault {
  const { permitted = [], excluded = [] } = details.dnsConstraints ?? {};
  const covers = (constraints: readonly string[], name: string): boolean =>
    constraints.some((constraint) => {
      // A leading dot asks for at least one more label.
      const [whole, suffix] = constraint.startsWith(".") ? [name, constraint] : [`.${name}`, `.${constraint}`];
      return constraint === "" || whole.toLowerCase().endsWith(suffix.toLowerCase());
    });
  const refused = below
    .flatMap(({ subjectAltNames }) => subjectAltNames?.match(/(?<=(?:^|, )DNS:)[^,]+/g) ?? [])
    .find((name) => covers(excluded, name) || (permitted.length > 0 && !covers(permitted, name)));
  return refused && `has name constraints that rule out ${refused}. Sign under a CA that permits that name.`;
}
