/** The outputs of `@pulumi/tls` resources, with the real provider's defaults and encodings. */
import { createPrivateKey, createPublicKey, generateKeyPairSync, type KeyObject } from "node:crypto";
import type * as pulumi from "@pulumi/pulumi";
import type * as tls from "@pulumi/tls";
import { EXTENDED_USAGES, KEY_USAGES } from "../core/pki/tls-uses";
import { HOUR, later, rfc3339 } from "../core/time";
import { type Holder, type KeyUsage, makeCertificate, makeRequest, readRequest, type Signer } from "./certificates";

/** In the order in which the provider writes them. */
const ATTRIBUTES = {
  country: "C",
  province: "ST",
  locality: "L",
  organization: "O",
  organizationalUnit: "OU",
  commonName: "CN",
} as const;

export function privateKey({
  algorithm,
  ecdsaCurve = "P224",
  rsaBits = 2048,
}: pulumi.Unwrap<tls.PrivateKeyArgs>): object {
  const outputs = (key: KeyObject, type: "sec1" | "pkcs1" | "pkcs8"): object => ({
    ecdsaCurve,
    rsaBits,
    privateKeyPem: key.export({ type, format: "pem" }),
    privateKeyPemPkcs8: key.export({ type: "pkcs8", format: "pem" }),
    publicKeyPem: createPublicKey(key).export({ type: "spki", format: "pem" }),
  });
  switch (algorithm) {
    case "ECDSA":
      return outputs(generateKeyPairSync("ec", { namedCurve: ecdsaCurve.replace("P", "P-") }).privateKey, "sec1");
    case "RSA":
      return outputs(generateKeyPairSync("rsa", { modulusLength: rsaBits }).privateKey, "pkcs1");
    case "ED25519":
      return outputs(generateKeyPairSync("ed25519").privateKey, "pkcs8");
    default:
      throw new Error(`algorithm: ${JSON.stringify(algorithm)} is none of ECDSA, RSA and ED25519`);
  }
}

export async function certRequest(args: pulumi.Unwrap<tls.CertRequestArgs>): Promise<object> {
  return { certRequestPem: await makeRequest(holderOf(args)) };
}

export function selfSignedCert(args: pulumi.Unwrap<tls.SelfSignedCertArgs>): Promise<object> {
  const holder = holderOf(args);
  return certificate(holder, args, { key: holder.key });
}

export function locallySignedCert(args: pulumi.Unwrap<tls.LocallySignedCertArgs>): Promise<object> {
  const signer = { certPem: args.caCertPem, key: createPrivateKey(args.caPrivateKeyPem!) };
  return certificate(readRequest(args.certRequestPem), args, signer);
}

function holderOf(args: pulumi.Unwrap<tls.CertRequestArgs>): Holder {
  const { subject = {}, dnsNames = [], ipAddresses = [], uris = [] } = args;
  return {
    subject: Object.entries(ATTRIBUTES).flatMap(([field, attribute]) => {
      const value = subject[field as keyof typeof ATTRIBUTES];
      return value ? [{ [attribute]: [value] }] : [];
    }),
    altNames: [
      ...dnsNames.map((value) => ({ type: "dns" as const, value })),
      ...ipAddresses.map((value) => ({ type: "ip" as const, value })),
      ...uris.map((value) => ({ type: "url" as const, value })),
    ],
    key: createPrivateKey(args.privateKeyPem!),
  };
}

type CertificateArgs = pulumi.Unwrap<tls.SelfSignedCertArgs | tls.LocallySignedCertArgs>;

async function certificate(holder: Holder, args: CertificateArgs, signer: Signer): Promise<object> {
  const { allowedUses, validityPeriodHours, earlyRenewalHours = 0, isCaCertificate = false } = args;
  const unknown = allowedUses.find((use) => !(use in KEY_USAGES || use in EXTENDED_USAGES));
  if (unknown) throw new Error(`allowedUses: the mocks do not know ${JSON.stringify(unknown)}`);
  const notBefore = new Date();
  const terms = {
    notBefore,
    notAfter: later(notBefore, validityPeriodHours * HOUR),
    isCa: isCaCertificate,
    // The provider, too, writes no limit for 0.
    pathLength: isCaCertificate && (args.maxPathLength ?? 0) > 0 ? args.maxPathLength : undefined,
    keyUsages: allowedUses.flatMap((use) => (KEY_USAGES[use] as KeyUsage | undefined) ?? []),
    extendedKeyUsages: allowedUses.flatMap((use) => EXTENDED_USAGES[use] ?? []),
  };
  return {
    certPem: await makeCertificate(holder, terms, signer),
    validityStartTime: rfc3339(terms.notBefore),
    validityEndTime: rfc3339(terms.notAfter),
    readyForRenewal: earlyRenewalHours >= validityPeriodHours,
    earlyRenewalHours,
    isCaCertificate,
  };
}
