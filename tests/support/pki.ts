import "reflect-metadata";
import * as x509 from "@peculiar/x509";
import { createPrivateKey, KeyObject, randomBytes, webcrypto } from "node:crypto";

const DAY = 86_400_000;

const ALGORITHMS = {
  "P-256": { name: "ECDSA", namedCurve: "P-256", hash: "SHA-256" },
  "P-384": { name: "ECDSA", namedCurve: "P-384", hash: "SHA-384" },
  "P-521": { name: "ECDSA", namedCurve: "P-521", hash: "SHA-512" },
  "RSA-2048": rsa(2048),
  "RSA-3072": rsa(3072),
  "RSA-4096": rsa(4096),
  Ed25519: { name: "Ed25519" },
};

function rsa(modulusLength) {
  return { name: "RSASSA-PKCS1-v1_5", modulusLength, publicExponent: new Uint8Array([1, 0, 1]), hash: "SHA-256" };
}

const USAGES = { serverAuth: "1.3.6.1.5.5.7.3.1", clientAuth: "1.3.6.1.5.5.7.3.2", any: "2.5.29.37.0" };

/** Makes a certificate and its key. Without `parent` it is self-signed. `days` counts from `now` and may be negative. */
export async function issue({
  name = "test",
  parent = undefined,
  algorithm = "P-256",
  ca = false,
  certSign = ca,
  pathLength = undefined,
  usages = undefined,
  dnsNames = [],
  now = new Date(),
  days = 365,
  startsInDays = Math.min(days, 0) - 1,
  hash = undefined,
  extensions = [],
} = {}) {
  const keys = await webcrypto.subtle.generateKey(ALGORITHMS[algorithm], true, ["sign", "verify"]);
  const signer = parent ?? { subject: `CN=${name}`, keys, algorithm };
  const certificate = await x509.X509CertificateGenerator.create(
    {
      serialNumber: `01${randomBytes(8).toString("hex")}`,
      subject: `CN=${name}`,
      issuer: signer.subject,
      notBefore: new Date(now.getTime() + startsInDays * DAY),
      notAfter: new Date(now.getTime() + days * DAY),
      publicKey: keys.publicKey,
      signingKey: signer.keys.privateKey,
      signingAlgorithm: { ...ALGORITHMS[signer.algorithm], ...(hash && { hash }) },
      extensions: [
        ...extensions,
        new x509.BasicConstraintsExtension(ca, pathLength, true),
        new x509.KeyUsagesExtension(x509.KeyUsageFlags[certSign ? "keyCertSign" : "digitalSignature"], true),
        usages && new x509.ExtendedKeyUsageExtension(usages.map((usage) => USAGES[usage])),
        dnsNames.length && new x509.SubjectAlternativeNameExtension(dnsNames.map((value) => ({ type: "dns", value }))),
      ].filter(Boolean),
    },
    webcrypto,
  );
  return {
    certPem: `${certificate.toString("pem").trim()}\n`,
    privateKeyPem: KeyObject.from(keys.privateKey).export({ type: "pkcs8", format: "pem" }).toString(),
    subject: certificate.subject,
    keys,
    algorithm,
  };
}

export const root = (options = {}) =>
  issue({ name: `root-${randomBytes(4).toString("hex")}`, ca: true, days: 3650, ...options });

export const issuer = (parent, options = {}) =>
  issue({ name: "identity.linkerd.cluster.local", ca: true, pathLength: 0, parent, ...options });

export const serving = (parent, host, options = {}) =>
  issue({ name: host, dnsNames: [host], usages: ["serverAuth"], parent, ...options });

/** Only the fields that our args take. */
export const pems = ({ certPem, privateKeyPem }) => ({ certPem, privateKeyPem });

export const sec1 = (pem) => createPrivateKey(pem).export({ type: "sec1", format: "pem" }).toString();

/** A P-256 CA from its PEMs, as a `parent`. */
export async function load({ certPem, privateKeyPem }) {
  const der = createPrivateKey(privateKeyPem).export({ type: "pkcs8", format: "der" });
  const privateKey = await webcrypto.subtle.importKey("pkcs8", der, ALGORITHMS["P-256"], false, ["sign"]);
  return { subject: new x509.X509Certificate(certPem).subjectName, keys: { privateKey }, algorithm: "P-256" };
}

/** The values with which Linkerd's chart makes its own issuer Secret and trust bundle. */
export async function chartIdentity(anchor) {
  const { certPem: crtPEM, privateKeyPem: keyPEM } = await issuer(anchor);
  return { identityTrustAnchorsPEM: anchor.certPem, identity: { issuer: { tls: { crtPEM, keyPEM } } } };
}
