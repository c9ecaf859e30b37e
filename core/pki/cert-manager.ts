/** The objects that hand renewal to cert-manager. */
import type { Lifetime } from "./lifetimes";
import type { Manifest } from "../kubernetes/manifest";

export const CERT_MANAGER_API = "cert-manager.io/v1";

/** The Secrets, and Issuers of the same name, that hold the intermediate CAs which cert-manager signs with. */
export const IDENTITY_INTERMEDIATE = "linkerd-identity-intermediate";
export const WEBHOOK_INTERMEDIATE = "linkerd-webhook-intermediate";

/** A certificate for Linkerd, whoever issues it. */
export interface CertificateSpec {
  readonly dnsName: string;
  readonly isCa: boolean;
}

export function caIssuer(name: string, namespace: string): Manifest {
  return {
    apiVersion: CERT_MANAGER_API,
    kind: "Issuer",
    metadata: { name, namespace },
    spec: { ca: { secretName: name } },
  };
}

/** cert-manager reissues only when a Certificate's spec changes, so the subject names the root that signs. */
export function managedCertificate(
  secret: { name: string; namespace?: string },
  { dnsName, isCa }: CertificateSpec,
  lifetime: Lifetime,
  issuer: { name: string; root: string },
): Manifest {
  return {
    apiVersion: CERT_MANAGER_API,
    kind: "Certificate",
    metadata: { name: secret.name, namespace: secret.namespace },
    spec: {
      secretName: secret.name,
      issuerRef: { kind: "Issuer", name: issuer.name },
      commonName: commonNameOf(dnsName),
      dnsNames: [dnsName],
      subject: { organizationalUnits: [issuer.root] },
      isCA: isCa,
      usages: isCa ? ["cert sign", "crl sign", "server auth", "client auth"] : ["digital signature", "server auth"],
      privateKey: { algorithm: "ECDSA", size: 256, encoding: "PKCS8", rotationPolicy: "Always" },
      duration: `${lifetime.validityHours}h0m0s`,
      renewBefore: `${Math.max(1, lifetime.earlyRenewalHours)}h0m0s`,
    },
  };
}

/** X.509 limits a common name to 64 characters. Only the SAN is ever verified. */
export function commonNameOf(dnsName: string): string {
  return dnsName.slice(0, 64);
}
