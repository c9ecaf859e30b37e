import type { Name } from "./name-constraints";

/** What `node:crypto` does not show of a certificate. */
export interface Details {
  /** Such as `ECDSA-SHA256` or `RSA-SHA256`. */
  readonly signatureAlgorithm: string;
  /** The CA flag of the basic constraints. */
  readonly isCa: boolean;
  /** Of version 1 or 2, from before extensions. Nothing says whether it is a CA, and verifiers take it for one if it is trusted. */
  readonly isBare?: boolean;
  /** How many CAs may stand below this one; undefined for no limit. */
  readonly pathLength: number | undefined;
  /** False only when a key usage extension leaves out certificate signing. */
  readonly maySignCertificates: boolean;
  readonly names: readonly Name[];
  /** Its name constraints, which bind every certificate below it. `isBounded` is for a minimum or maximum in one. */
  readonly constraints?: Record<"permitted" | "excluded", readonly Name[]> & { readonly isBounded: boolean };
  /** The identifiers of its critical extensions. */
  readonly critical?: readonly string[];
  readonly policies?: { readonly held: readonly string[]; readonly mapped: readonly string[]; readonly after?: number };
  readonly hasUniqueIds?: boolean;
  /** In hex, since verifiers compare them byte for byte. */
  readonly encoded?: Record<"subject" | "issuer", string>;
  readonly unreadable?: Unreadable;
}

/** Why Go cannot parse a certificate. */
export interface Unreadable {
  /** Completes a sentence about the certificate. */
  readonly cause: string;
  /** Go has refused it only since 1.23. */
  readonly isRecent: boolean;
}
