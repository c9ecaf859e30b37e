/** The objects that hand renewal to cert-manager. */
import type { Lifetime } from "./lifetimes";
import { isRecord, type Manifest, type ObjectRef } from "../kubernetes/manifest";
import { MINUTE } from "../time";

export const CERT_MANAGER_GROUP = "cert-manager.io";
export const CERT_MANAGER_API = `${CERT_MANAGER_GROUP}/v1`;

export interface IssuerRef {
  readonly name: string;
  readonly kind: string;
  readonly group?: string;
}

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
  issuer: { ref: IssuerRef; root: string },
): Manifest {
  return {
    apiVersion: CERT_MANAGER_API,
    kind: "Certificate",
    metadata: { name: secret.name, namespace: secret.namespace },
    spec: {
      secretName: secret.name,
      issuerRef: issuer.ref,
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

/** A copy of a Certificate, for a Secret that nothing mounts. */
export function trialOf({ metadata, spec, ...type }: Manifest): Manifest {
  const name = `${metadata.name}-trial`;
  return {
    ...type,
    metadata: { name, namespace: metadata.namespace },
    spec: { ...(spec as object), secretName: name },
  } as Manifest;
}

export function requestOf({ metadata: { name, namespace } }: ObjectRef, revision: number): ObjectRef {
  return {
    apiVersion: CERT_MANAGER_API,
    kind: "CertificateRequest",
    metadata: { name: `${name}-${revision}`, namespace },
  };
}

/** Whether the live Certificate has all of the wanted spec. It may have defaults besides. */
export function isApplied(wanted: Manifest, live: Manifest | undefined): boolean {
  const holds = (whole: unknown, part: unknown): boolean =>
    isRecord(part) && isRecord(whole)
      ? Object.entries(part).every(([key, value]) => holds(whole[key], value))
      : JSON.stringify(whole) === JSON.stringify(part);
  return holds(live?.spec, wanted.spec);
}

interface Condition {
  readonly type: string;
  readonly status: string;
  readonly message?: string;
  readonly observedGeneration?: unknown;
}

function statusOf({ status }: Manifest): { conditions?: Condition[]; revision?: number; renewalTime?: string } {
  return status ?? {};
}

export const conditionsOf = (object: Manifest): Condition[] => statusOf(object).conditions ?? [];

export function conditionOf(object: Manifest, type: string): Condition | undefined {
  return conditionsOf(object).find((condition) => condition.type === type);
}

type Progress = Record<"isSeen" | "isIssuing" | "isReady" | "hasFailed", boolean> & { revision: number };

export function progressOf(live: Manifest): Progress {
  const [ready, issuing] = [conditionOf(live, "Ready"), conditionOf(live, "Issuing")];
  const isSeen = ready !== undefined && ready.observedGeneration === live.metadata.generation;
  return {
    isSeen,
    isReady: isSeen && ready.status === "True",
    isIssuing: issuing?.status === "True",
    hasFailed: issuing?.status === "False",
    revision: statusOf(live).revision ?? 0,
  };
}

/** Whether its renewal has failed, or is minutes late. */
export function isOverdue(live: Manifest, now: Date): boolean {
  return progressOf(live).hasFailed || now.getTime() - Date.parse(statusOf(live).renewalTime ?? "") > 5 * MINUTE;
}

/** The commands that delete a Certificate, or another controller's object, and keep what it has written. */
export function commandsToStop(writer: Manifest): string[] {
  const { name, namespace } = writer.metadata;
  const { revision } = progressOf(writer);
  const kubectl = `kubectl${namespace ? ` -n ${namespace}` : ""} delete`;
  return [
    `${kubectl} ${writer.kind.toLowerCase()}.${writer.apiVersion.split("/")[0]} ${name} --cascade=orphan`,
    // A request that is left behind would stand in the way of a later Certificate of the same name.
    ...(revision > 0
      ? [`${kubectl} certificaterequest ${requestOf(writer, revision).metadata.name} --ignore-not-found`]
      : []),
  ];
}
