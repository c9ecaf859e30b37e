/** Certificates that `@pulumi/tls` is about to issue, worked out from the inputs of its resources. */
import type { PolicyResource } from "@pulumi/policy";
import type { CertificateFacts } from "../../core/pki/certificate-faults";
import { readPrivateKey, tryPem } from "../../core/pki/pem";
import { EXTENDED_USAGES, KEY_USAGES } from "../../core/pki/tls-uses";
import { keyAlgorithmOf, readCertificates } from "../../core/pki/x509";
import { HOUR, later } from "../../core/time";
import { feeding } from "../stack/graph";
import { at, isKnown, listAt, snapshot, textAt } from "../stack/unknown";

const SELF_SIGNED = "tls:index/selfSignedCert:SelfSignedCert";
const LOCALLY_SIGNED = "tls:index/locallySignedCert:LocallySignedCert";
const REQUEST = "tls:index/certRequest:CertRequest";
const PRIVATE_KEY = "tls:index/privateKey:PrivateKey";

export const isTlsResource = ({ type }: PolicyResource): boolean => type.startsWith("tls:");
export const isCertificate = ({ type }: PolicyResource): boolean => type === SELF_SIGNED || type === LOCALLY_SIGNED;
export const isRoot = ({ type }: PolicyResource): boolean => type === SELF_SIGNED;

function source(
  resource: PolicyResource,
  property: string,
  wanted: (type: string) => boolean,
): PolicyResource | undefined {
  const found = feeding(resource, property).filter(({ type }) => wanted(type));
  return found.length === 1 ? found[0] : undefined;
}

/** The certificate resource that signs this one, where the dependencies leave no doubt. */
export function signerOf(resource: PolicyResource): PolicyResource | undefined {
  return source(resource, "caCertPem", (type) => type === SELF_SIGNED || type === LOCALLY_SIGNED);
}

/** Undefined if an input is unknown and does not come from another `tls` resource. */
export function plan(resource: PolicyResource, now: Date): CertificateFacts | undefined {
  const issued = tryPem(() => readCertificates(textAt(resource.props, "certPem") ?? "")[0]).value;
  if (issued) return issued;
  const request = isRoot(resource) ? resource : source(resource, "certRequestPem", (type) => type === REQUEST);
  const keyAlgorithm = request && algorithmOf(request, "privateKeyPem");
  const signingKey = isRoot(resource) ? keyAlgorithm : algorithmOf(resource, "caPrivateKeyPem");
  const input = (from: PolicyResource | undefined, key: string): unknown => snapshot(at(from?.props, key));
  const inputs = {
    uses: input(resource, "allowedUses"),
    hours: input(resource, "validityPeriodHours"),
    isCa: input(resource, "isCaCertificate"),
    dnsNames: input(request, "dnsNames"),
  };
  if (!keyAlgorithm || !signingKey || !isKnown(inputs)) return undefined;

  const uses = listAt(inputs, "uses").map(String);
  const dnsNames = listAt(inputs, "dnsNames").map(String);
  const extended = uses.filter((use) => !Object.hasOwn(KEY_USAGES, use)).map((use) => EXTENDED_USAGES[use] ?? use);
  const pathLength = at(resource.props, "maxPathLength");
  return {
    subject: `CN=${textAt(request.props, "subject", "commonName") ?? ""}`,
    notBefore: now,
    notAfter: later(now, Number(inputs.hours) * HOUR),
    keyAlgorithm,
    details: {
      signatureAlgorithm: SIGNATURES[signingKey] ?? (signingKey.startsWith("RSA") ? "RSA-SHA256" : "ECDSA-SHA256"),
      isCa: inputs.isCa === true,
      // The provider writes no limit for 0.
      pathLength: typeof pathLength === "number" && pathLength > 0 ? pathLength : undefined,
      names: dnsNames.map((value) => ({ kind: "dns", value })),
      maySignCertificates: uses.includes("cert_signing") || extended.length === uses.length,
    },
    extendedKeyUsage: extended.length > 0 ? extended : undefined,
    subjectAltNames: dnsNames.map((name) => `DNS:${name}`).join(", ") || undefined,
    namesHost: (host) => dnsNames.some((name) => [host, host.replace(/^[^.]+/, "*")].includes(name.toLowerCase())),
  };
}

/** Go picks the hash by the signing key. */
const SIGNATURES: Readonly<Record<string, string>> = {
  "P-384": "ECDSA-SHA384",
  "P-521": "ECDSA-SHA512",
  ed25519: "Ed25519",
};

function algorithmOf(resource: PolicyResource, property: string): string | undefined {
  const pem = textAt(resource.props, property);
  if (pem) return tryPem(() => keyAlgorithmOf(readPrivateKey(pem).key)).value;
  const sources = feeding(resource, property).filter(isTlsResource);
  const keys = sources.filter(({ type }) => type === PRIVATE_KEY);
  // A root or a request also hands on the key that it was given.
  const algorithms = new Set(
    keys.length > 0 ? keys.map(generatedAlgorithm) : sources.map((other) => algorithmOf(other, "privateKeyPem")),
  );
  return algorithms.size === 1 ? [...algorithms][0] : undefined;
}

function generatedAlgorithm({ props }: PolicyResource): string | undefined {
  const [algorithm, curve = "P224", bits = 2048] = ["algorithm", "ecdsaCurve", "rsaBits"].map((key) => at(props, key));
  if (algorithm === "ECDSA" && typeof curve === "string") return curve.replace("P", "P-");
  if (algorithm === "RSA" && typeof bits === "number") return `RSA-${bits}`;
  return algorithm === "ED25519" ? "ed25519" : undefined;
}
