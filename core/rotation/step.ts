/** Which step of a rotation an update takes, found by comparing the wanted roots with what the cluster holds. */
import { type Certificate, chainOf } from "../pki/x509";

export interface Root {
  readonly name: string;
  /** Undefined in the preview that creates it. */
  readonly certificate?: Certificate;
}

export interface WantedTrust {
  readonly roots: readonly Root[];
  readonly signer: Root;
  /** Fingerprints of roots that the user has given up. */
  readonly abandon: readonly string[];
}

/** Certificates in a live object. */
export interface Holding {
  /** The object, as messages name it. */
  readonly holder: string;
  readonly certificates: readonly Certificate[];
  /** When they were last written, by the API server's clock. */
  readonly changed: Date;
}

export interface LiveTrust {
  /** The trust-roots ConfigMap, or each webhook's `caBundle`. */
  readonly bundles: readonly Holding[];
  /** The issuer's Secret, or each webhook's. */
  readonly secrets: readonly Holding[];
  /** Fingerprints of the roots that have signed in this cluster; undefined where no record was kept. */
  readonly haveSigned?: readonly string[];
}

export interface Step {
  readonly added: readonly Root[];
  /** Whether the signer takes over from a root that peers still rely on. */
  readonly newSigner: boolean;
  readonly removed: readonly Certificate[];
  /** Those of `removed` whose certificates may still be in use. */
  readonly retired: readonly Certificate[];
  /** The roots that peers rely on now: neither expired nor abandoned. */
  readonly relied: readonly Certificate[];
  /** Whether what signs now is expired or abandoned, so that there is no working signer to protect. */
  readonly forfeited: boolean;
  /** The record to keep for the next update. */
  readonly haveSigned: readonly string[];
}

export function includes(certificates: readonly Certificate[], wanted: Certificate | undefined): boolean {
  return certificates.some(({ fingerprint }) => fingerprint === wanted?.fingerprint);
}

export function certificatesOf(roots: readonly Root[]): Certificate[] {
  return roots.flatMap(({ certificate }) => certificate ?? []);
}

export function distinct(certificates: readonly Certificate[]): Certificate[] {
  return [...new Map(certificates.map((certificate) => [certificate.fingerprint, certificate])).values()];
}

export function trustedIn({ bundles }: LiveTrust): Certificate[] {
  return distinct(bundles.flatMap(({ certificates }) => certificates));
}

/** For each Secret, the first of the candidates that it chains to. */
export function signersOf({ secrets }: LiveTrust, candidates: readonly Certificate[]): Certificate[] {
  return distinct(
    secrets.flatMap(({ certificates }) => candidates.find((root) => chainOf(certificates, [root])) ?? []),
  );
}

/** As before a first install. */
export function isEmpty({ bundles, secrets }: LiveTrust): boolean {
  return bundles.length + secrets.length === 0;
}

export function planStep(wanted: WantedTrust, live: LiveTrust, now: Date): Step {
  const kept = certificatesOf(wanted.roots);
  const trusted = trustedIn(live);
  const signer = wanted.signer.certificate;
  // A Secret may chain to several roots (a root and its reissue); it needs no change if the signer is one of them.
  const signers = signersOf(live, [...(signer ? [signer] : []), ...kept, ...trusted]);

  const isRelied = (root: Certificate): boolean => now <= root.notAfter && !wanted.abandon.includes(root.fingerprint);
  // With no readable Secret, any trusted root may have been signing.
  const outgoing = (signers.length > 0 ? signers : trusted).filter((root) => root.fingerprint !== signer?.fingerprint);
  const signed = new Set([
    ...(live.haveSigned ?? trusted.map(({ fingerprint }) => fingerprint)),
    ...signers.map(({ fingerprint }) => fingerprint),
  ]);
  const relied = distinct([...trusted, ...signers]).filter(isRelied);
  const removed = relied.filter((root) => !includes(kept, root));
  return {
    // Putting back a root that already signs is a repair, not a step.
    added:
      trusted.length > 0 ? wanted.roots.filter((root) => !includes([...trusted, ...signers], root.certificate)) : [],
    newSigner: outgoing.some(isRelied),
    removed,
    retired: removed.filter(({ fingerprint }) => signed.has(fingerprint)),
    relied,
    forfeited: outgoing.length > 0 && !outgoing.some(isRelied),
    haveSigned: kept
      .map(({ fingerprint }) => fingerprint)
      .filter((fingerprint) => signed.has(fingerprint) || fingerprint === signer?.fingerprint)
      .sort(),
  };
}

export function takesSeveralSteps({ added, newSigner, removed, forfeited }: Step): boolean {
  return [added.length > 0 && !forfeited, newSigner, removed.length > 0].filter(Boolean).length > 1;
}

/** Whether judging a step of the trust anchors takes a look at the pods. */
export function dependsOnPods(step: Step): boolean {
  return !takesSeveralSteps(step) && (step.newSigner || step.retired.length > 0);
}
