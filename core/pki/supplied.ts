/** Checks of the certificates and keys that users supply. */
import { EXPIRY_WARNING_DAYS } from "../linkerd/names";
import { linkerdVersion } from "../linkerd/version";
import type { Problem } from "../problems";
import { DAY, later, rfc3339 } from "../time";
import * as faults from "./certificate-faults";
import { chainFaults, criticalFault, type Purpose } from "./chain-faults";
import { dnsNames } from "./name-constraints";
import { type PrivateKey, readPrivateKey, tryPem } from "./pem";
import { type Certificate, chainOf, readCertificates } from "./x509";

/** Supplied text. A field is undefined when it was not given, or is not known yet. */
type SuppliedText = Partial<Record<"certPem" | "privateKeyPem", string>>;

/** What could be read of supplied text, and what is wrong with it. */
export interface Supplied {
  readonly certificates?: readonly [Certificate, ...Certificate[]];
  readonly key?: PrivateKey;
  readonly problems: Problem[];
}

/** Each fault as a problem with `certPem`. */
export function faultsOf(certificate: Certificate, found: readonly faults.Fault[]): Problem[] {
  return found.flatMap((fault) => (fault ? [{ path: "certPem", message: `"${certificate.subject}" ${fault}` }] : []));
}

/** Reads a certificate file and its key, and checks the dates and that the two belong together. It may start `skew` ms from now. */
export function readSupplied(text: SuppliedText, now: Date, skew = 0): Supplied {
  const problems: Problem[] = [];
  const attempt = <T>(path: keyof SuppliedText, read: (pem: string) => T): T | undefined => {
    const pem = text[path];
    const { value, fault } = tryPem(() => (pem === undefined ? undefined : read(pem)));
    if (fault) problems.push({ path, message: fault });
    return value;
  };
  const certificates = attempt("certPem", readCertificates);
  const key = attempt("privateKeyPem", readPrivateKey);
  certificates?.forEach((certificate, index) => {
    const mismatch = index === 0 && key ? faults.keyMatchFault(certificate, key) : undefined;
    const dates = faults.validityFault(certificate, now) && faults.validityFault(certificate, later(now, skew));
    problems.push(...faultsOf(certificate, [dates, mismatch]));
  });
  return { certificates, key, problems };
}

/** What no release of Linkerd would take as a root. */
export function rootProblems([root, ...others]: readonly [Certificate, ...Certificate[]]): Problem[] {
  const several = `comes with ${others.length} more. Give each root its own name in authorities.`;
  return faultsOf(root, [
    faults.parseFault(root, linkerdVersion("2.8")),
    faults.authorityFault(root, 0, true),
    criticalFault(root),
    others.length > 0 ? several : undefined,
  ]);
}

function chainProblems(file: readonly Certificate[], purpose: Purpose, signer: Certificate | undefined): Problem[] {
  const unreadable = file.flatMap((link) => faultsOf(link, [faults.parseFault(link, purpose.version)]));
  if (!signer) return unreadable;
  const chain = chainOf(file, [signer]);
  const fix = "Name the root that signed it as the signer, or put the intermediates after it.";
  if (!chain) return faultsOf(file[0]!, [`is not signed by the signer, "${signer.subject}". ${fix}`]);
  return [...unreadable, ...chainFaults(chain, purpose).flatMap((found, index) => faultsOf(chain[index]!, found))];
}

export function issuerProblems(file: readonly Certificate[], purpose: Purpose, signer?: Certificate): Problem[] {
  const issuer = file[0]!;
  return [
    ...faultsOf(issuer, [
      faults.issuerAlgorithmFault(issuer, purpose.version),
      faults.authorityFault(issuer, 0),
      faults.issuerUsageFault(issuer),
    ]),
    ...chainProblems(file, purpose, signer),
  ];
}

export function servingProblems(
  file: readonly Certificate[],
  host: string,
  signer?: Certificate,
  purpose: Purpose = {},
): Problem[] {
  const leaf = file[0]!;
  return [
    ...faultsOf(leaf, [faults.servingKeyFault(leaf), faults.hostFault(leaf, host), faults.servingUsageFault(leaf)]),
    ...chainProblems(file, purpose, signer),
  ];
}

/** Why a supplied root cannot sign a certificate that we generate for this name. */
export function signingProblems(root: Certificate, dnsName: string, purpose: Purpose = {}): Problem[] {
  const plain = { isCa: true, pathLength: undefined, maySignCertificates: true };
  const details: Certificate["details"] = { ...plain, signatureAlgorithm: "ECDSA-SHA256", names: dnsNames([dnsName]) };
  const planned = { keyAlgorithm: "P-256", details } as faults.CertificateFacts;
  const [own, above] = chainFaults([planned, root], purpose);
  return [...own!, ...above!.map((fault) => `its signer "${root.subject}" ${fault}`)].map((message) => ({
    path: "",
    message,
  }));
}

/** When the first certificate of a file stops working: at its own end, or at that of a CA between it and the root. */
export function endOf(file: readonly Certificate[], root: Certificate | undefined): Date {
  const links = (root && chainOf(file, [root])?.slice(0, -1)) ?? [];
  return new Date(Math.min(...[file[0]!, ...links].map(({ notAfter }) => notAfter.getTime())));
}

/** What to tell the user of a supplied certificate that ends soon. */
export function renewalAdvice(path: string, end: Date, now: Date): string | undefined {
  const advice = `${path}.certPem ends on ${rfc3339(end)}, and a supplied certificate is yours to renew.`;
  return end < later(now, EXPIRY_WARNING_DAYS * DAY) ? advice : undefined;
}
