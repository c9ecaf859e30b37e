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
  if (certificate.details.signatureAlgorithm === "unreadable") return undefined;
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

/** What both Linkerd's Go servers and its Rust policy validator can serve with. */
const SERVING_KEYS = /^(P-256|P-384|RSA-(2048|3072|4096))$/;

export function servingKeyFault({ keyAlgorithm }: CertificateFacts): Fault {
  if (SERVING_KEYS.test(keyAlgorithm)) return undefined;
  return `has a ${keyAlgorithm} key. Use P-256, P-384, or RSA of 2048, 3072 or 4096 bits.`;
}

export function validityFault({ notBefore, notAfter }: CertificateFacts, now: Date): Fault {
  if (now > notAfter) return `expired on ${rfc3339(notAfter)}. Replace it with one that is in date.`;
  if (now < notBefore) return `is not valid until ${rfc3339(notBefore)}. Wait until then, or check the clock.`;
  return undefined;
}

/** Whether a certificate can sign others, with `casBelow` more CAs between it and the leaves. */
export function authorityFault({ details }: CertificateFacts, casBelow: number, isAnchor = false): Fault {
  if (isAnchor && details.isBare) return undefined;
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
  if (certificate.details.isBare) return `is not of version 3, so it has no SAN. Issue it with the DNS SAN ${host}.`;
  if (certificate.namesHost(host)) return undefined;
  const found = certificate.subjectAltNames ? `names ${certificate.subjectAltNames}` : "has no SAN";
  return `${found}. Issue it with the DNS SAN ${host}; a common name does not count.`;
}

export function keyMatchFault(certificate: Certificate, { key }: PrivateKey): Fault {
  return certificate.matchesKey(key) ? undefined : "does not match its private key. Give the key it was issued for.";
}

/** The first release that was built with Go 1.23. */
const STRICTER_PARSER = { stable: "2.18", edge: "25.1.1" };

export function parseFault({ details: { unreadable } }: CertificateFacts, version?: LinkerdVersion): Fault {
  if (!unreadable || (unreadable.isRecent && version && !has(version, STRICTER_PARSER))) return undefined;
  return `${unreadable.cause}, so Linkerd cannot read it. Issue it again without that.`;
}
