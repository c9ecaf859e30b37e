/** Making X.509 certificates and requests from Node's own keys. */
import * as x509 from "@peculiar/x509";
import { createPublicKey, type KeyObject, randomBytes, webcrypto } from "node:crypto";
import "reflect-metadata";
import { keyAlgorithmOf } from "../core/pki/x509";

export type KeyUsage = keyof typeof x509.KeyUsageFlags;

/** A distinguished name: text such as `CN=root`, or attributes in order. */
export type Subject = string | Record<string, string[]>[];

export interface AltName {
  readonly type: "dns" | "ip" | "url";
  readonly value: string;
}

/** Whom a certificate is for. */
export interface Holder {
  readonly subject: Subject;
  readonly altNames: readonly AltName[];
  /** Public or private. */
  readonly key: KeyObject;
}

export interface Terms {
  readonly notBefore: Date;
  readonly notAfter: Date;
  readonly isCa: boolean;
  readonly pathLength?: number;
  readonly keyUsages: readonly KeyUsage[];
  /** Object identifiers. */
  readonly extendedKeyUsages: readonly string[];
}

export interface Signer {
  /** Left out, the certificate signs itself. */
  readonly certPem?: string;
  readonly key: KeyObject;
}

export async function makeCertificate(holder: Holder, terms: Terms, signer: Signer): Promise<string> {
  const usages = terms.keyUsages.reduce((flags, usage) => flags | x509.KeyUsageFlags[usage], 0);
  const certificate = await x509.X509CertificateGenerator.create(
    {
      serialNumber: `01${randomBytes(8).toString("hex")}`,
      subject: holder.subject,
      issuer: signer.certPem ? new x509.X509Certificate(signer.certPem).subjectName : holder.subject,
      notBefore: terms.notBefore,
      notAfter: terms.notAfter,
      publicKey: await webKey(publicHalf(holder.key)),
      signingKey: await webKey(signer.key),
      signingAlgorithm: algorithmOf(signer.key),
      extensions: [
        new x509.BasicConstraintsExtension(terms.isCa, terms.pathLength, true),
        ...(usages ? [new x509.KeyUsagesExtension(usages, true)] : []),
        ...(terms.extendedKeyUsages.length ? [new x509.ExtendedKeyUsageExtension([...terms.extendedKeyUsages])] : []),
        ...altNameExtensions(holder),
      ],
    },
    webcrypto,
  );
  return `${certificate.toString("pem").trim()}\n`;
}

/** `holder.key` must be the private key. */
export async function makeRequest(holder: Holder): Promise<string> {
  const request = await x509.Pkcs10CertificateRequestGenerator.create(
    {
      name: holder.subject,
      keys: { privateKey: await webKey(holder.key), publicKey: await webKey(publicHalf(holder.key)) },
      signingAlgorithm: algorithmOf(holder.key),
      extensions: altNameExtensions(holder),
    },
    webcrypto,
  );
  return `${request.toString("pem").trim()}\n`;
}

export function readRequest(pem: string): Holder {
  const request = new x509.Pkcs10CertificateRequest(pem);
  const names = request.extensions.find((extension) => extension instanceof x509.SubjectAlternativeNameExtension);
  return {
    subject: request.subjectName.toJSON(),
    altNames: (names?.names.toJSON() ?? []) as AltName[],
    key: createPublicKey({ key: Buffer.from(request.publicKey.rawData), format: "der", type: "spki" }),
  };
}

function altNameExtensions({ altNames }: Holder): x509.Extension[] {
  return altNames.length ? [new x509.SubjectAlternativeNameExtension([...altNames])] : [];
}

function publicHalf(key: KeyObject): KeyObject {
  return key.type === "public" ? key : createPublicKey(key);
}

function algorithmOf(key: KeyObject): { name: string; hash?: string; namedCurve?: string } {
  const kind = keyAlgorithmOf(key);
  if (kind === "ed25519") return { name: "Ed25519" };
  if (kind.startsWith("RSA")) return { name: "RSASSA-PKCS1-v1_5", hash: "SHA-256" };
  const hash = { "P-256": "SHA-256", "P-384": "SHA-384", "P-521": "SHA-512" }[kind];
  if (!hash) throw new Error(`A mock certificate cannot use a ${kind} key. Set ecdsaCurve to P256, P384 or P521.`);
  return { name: "ECDSA", namedCurve: kind, hash };
}

function webKey(key: KeyObject): Promise<webcrypto.CryptoKey> {
  const [type, usage] = key.type === "public" ? (["spki", "verify"] as const) : (["pkcs8", "sign"] as const);
  return webcrypto.subtle.importKey(type, key.export({ type, format: "der" }), algorithmOf(key), true, [usage]);
}
