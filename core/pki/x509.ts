import { createHash, type KeyObject, X509Certificate } from "node:crypto";
import type { Details } from "./types";
import { PemError, readPem, writePem } from "./pem";

export const SERVER_AUTH = "1.3.6.1.5.5.7.3.1";
export const CLIENT_AUTH = "1.3.6.1.5.5.7.3.2";
export const ANY_EXTENDED_USAGE = "2.5.29.37.0";

const CURVES: Readonly<Record<string, string>> = {
  secp224r1: "P-224",
  prime256v1: "P-256",
  secp384r1: "P-384",
  secp521r1: "P-521",
};

/** A parsed certificate. */
export class Certificate {
  /** Normalised, with no final newline. */
  readonly pem: string;
  /** The SHA-256 of the certificate, in lower-case hex. */
  readonly fingerprint: string;
  /** On one line, such as `CN=root.linkerd.cluster.local`. */
  readonly subject: string;
  readonly notBefore: Date;
  readonly notAfter: Date;
  /** `P-256`, `RSA-2048`, `ed25519` and so on. */
  readonly keyAlgorithm: string;
  private readonly x509: X509Certificate;
  private parsedDetails?: Details;
  private readonly signedBy = new WeakMap<Certificate, boolean>();

  constructor(der: Buffer) {
    this.x509 = new X509Certificate(der);
    this.pem = writePem({ label: "CERTIFICATE", der: this.x509.raw });
    this.fingerprint = sha256(this.x509.raw);
    this.subject = this.x509.subject?.replaceAll("\n", ", ") ?? "(no subject)";
    this.notBefore = new Date(this.x509.validFrom);
    this.notAfter = new Date(this.x509.validTo);
    this.keyAlgorithm = keyAlgorithmOf(this.x509.publicKey);
  }

  /** Parsed on first use, since loading an ASN.1 reader is a visible share of a preview. */
  get details(): Details {
    // eslint-disable-next-line @typescript-eslint/no-require-imports
    const load = (): typeof import("./details") => require("./details");
    return (this.parsedDetails ??= load().readDetails(this.x509.raw));
  }

  /** Object identifiers; undefined when the certificate does not limit its use. */
  get extendedKeyUsage(): readonly string[] | undefined {
    return this.x509.keyUsage;
  }

  get subjectAltNames(): string | undefined {
    return this.x509.subjectAltName;
  }

  /** Whether a DNS SAN covers the host. The common name does not count. */
  namesHost(host: string): boolean {
    return this.x509.checkHost(host, { subject: "never", partialWildcards: false }) !== undefined;
  }

  matchesKey(privateKey: KeyObject): boolean {
    return this.x509.checkPrivateKey(privateKey);
  }

  /** By name and signature only: dates and constraints are the caller's to judge. */
  isSignedBy(parent: Certificate): boolean {
    if (this.x509.issuer !== parent.x509.subject) return false;
    // The packs ask again as each resource arrives.
    if (!this.signedBy.has(parent)) this.signedBy.set(parent, this.x509.verify(parent.x509.publicKey));
    return this.signedBy.get(parent)!;
  }

  isValidAt(now: Date): boolean {
    return this.notBefore <= now && now <= this.notAfter;
  }
}

/** Every certificate in the text, in order. Anything else in it is refused, since it may be a key. */
export function readCertificates(text: string): [Certificate, ...Certificate[]] {
  return readPem(text).map(({ label, der }, index) => {
    if (label !== "CERTIFICATE") throw new PemError(`holds a ${label} block. Give only CERTIFICATE blocks here.`);
    try {
      return new Certificate(der);
    } catch {
      throw new PemError(`has a CERTIFICATE block (number ${index + 1}) that is damaged. Copy the whole file again.`);
    }
  }) as [Certificate, ...Certificate[]];
}

/** Certificates as one text. It has no final newline, so that Linkerd's chart and injector hash the same bytes. */
export function bundleOf(certificates: readonly Certificate[]): string {
  return [...new Set(certificates.map(({ pem }) => pem))].join("\n");
}

const LONGEST_CHAIN = 8;

/** The chain from a file's first certificate, through its later ones, up to one of `roots`; undefined if none. */
export function chainOf(file: readonly Certificate[], roots: readonly Certificate[]): Certificate[] | undefined {
  const chain = file.slice(0, 1);
  while (chain.length > 0 && chain.length <= LONGEST_CHAIN) {
    const last = chain.at(-1)!;
    if (roots.some((root) => root.fingerprint === last.fingerprint)) return chain;
    const parent = [...roots, ...file].find((candidate) => !chain.includes(candidate) && last.isSignedBy(candidate));
    if (!parent) break;
    chain.push(parent);
  }
  return undefined;
}

export function sha256(data: string | Buffer): string {
  return createHash("sha256").update(data).digest("hex");
}

export function keyAlgorithmOf({ asymmetricKeyType: type, asymmetricKeyDetails: details }: KeyObject): string {
  if (type === "ec") return CURVES[details?.namedCurve ?? ""] ?? details?.namedCurve ?? "an unnamed curve";
  return type === "rsa" ? `RSA-${details?.modulusLength}` : String(type);
}
