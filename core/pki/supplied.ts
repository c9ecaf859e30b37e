/** Checks of the certificates and keys that users supply. */
import type { LinkerdVersion } from "../linkerd/version";
import { type Problem, when } from "../problems";
import { rfc3339 } from "../time";
import * as faults from "./certificate-faults";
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

/** Reads a certificate file and its key, and checks the dates and that the two belong together. */
export function readSupplied(text: SuppliedText, now: Date): Supplied {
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
    problems.push(...faultsOf(certificate, [faults.validityFault(certificate, now), mismatch]));
  });
  return { certificates, key, problems };
}

export function rootProblems([root, ...others]: readonly [Certificate, ...Certificate[]]): Problem[] {
  const several = `comes with ${others.length} more. Give each root its own name in authorities.`;
  return faultsOf(root, [
    faults.authorityFault(root, 0),
    faults.verifierFault(root, true),
    others.length > 0 ? several : undefined,
  ]);
}

function chainProblems(file: readonly Certificate[], signer: Certificate, casAtEnd: number): Problem[] {
  const first = file[0]!;
  const chain = chainOf(file, [signer]);
  if (!chain) {
    const fix = "Name the root that signed it as the signer, or put the intermediates after it.";
    return faultsOf(first, [`is not signed by the signer, "${signer.subject}". ${fix}`]);
  }
  const outlives =
    first.notAfter > signer.notAfter
      ? `ends on ${rfc3339(first.notAfter)}, after its root, which ends on ${rfc3339(signer.notAfter)}. Issue it to end sooner.`
      : undefined;
  return [
    ...faultsOf(first, [outlives]),
    ...chain
      .slice(1)
      .flatMap((parent, index) =>
        faultsOf(parent, [
          faults.authorityFault(parent, index + casAtEnd),
          faults.nameConstraintFault(parent, chain.slice(0, index + 1)),
        ]),
      ),
    ...chain.slice(0, -1).flatMap((link) => faultsOf(link, [faults.verifierFault(link, false)])),
  ];
}

export function issuerProblems(file: readonly Certificate[], version: LinkerdVersion, signer?: Certificate): Problem[] {
  const issuer = file[0]!;
  return [
    ...faultsOf(issuer, [faults.issuerAlgorithmFault(issuer, version), faults.authorityFault(issuer, 0)]),
    ...file.flatMap((certificate) => faultsOf(certificate, [faults.issuerUsageFault(certificate)])),
    ...(signer ? chainProblems(file, signer, 1) : []),
  ];
}

/** What both Linkerd's Go servers and its Rust policy validator can serve with. */
const SERVING_KEYS = /^(P-256|P-384|RSA-(2048|3072|4096))$/;

export function servingProblems(file: readonly Certificate[], host: string, signer?: Certificate): Problem[] {
  const leaf = file[0]!;
  const algorithm = SERVING_KEYS.test(leaf.keyAlgorithm)
    ? undefined
    : `has a ${leaf.keyAlgorithm} key. Use P-256, P-384, or RSA of 2048, 3072 or 4096 bits.`;
  return [
    ...faultsOf(leaf, [algorithm, faults.hostFault(leaf, host), faults.servingUsageFault(leaf)]),
    ...(signer ? chainProblems(file, signer, 0) : []),
  ];
}

/** Why a supplied root cannot sign a certificate that we generate for this name. */
export function signingProblems(root: Certificate, dnsName: string): Problem[] {
  const fault = faults.nameConstraintFault(root, [{ subjectAltNames: `DNS:${dnsName}` }]);
  return when(fault, "", `its signer "${root.subject}" ${fault}`);
}
