/** Whether a certificate leads up to a bundle, by the rules of Go's verifier. */
import * as faults from "../../core/pki/certificate-faults";
import { chainOf } from "../../core/pki/x509";
import { type Finding, violation } from "../rule";
import { feeding } from "../stack/graph";
import { isCertificate, isRoot, isTlsResource } from "./planned";
import { type CertificateSlot, type Held, heldIn, signersOf } from "./slots";

export interface ChainCheck {
  readonly file: CertificateSlot;
  readonly leaf: Held;
  readonly bundle: CertificateSlot;
  readonly now: Date;
  readonly hint: string;
  /** 1 if the leaf is a CA itself, since each path length must then leave room for it. */
  readonly casBelow: number;
  /** What each certificate above the leaf must allow. */
  readonly usageFault: (facts: faults.CertificateFacts, isAnchor: boolean) => faults.Fault;
}

export function* chainFindings(check: ChainCheck): Iterable<Finding> {
  const { file, leaf, bundle, now, hint } = check;
  const above = file.value && (bundle.value || bundle.isEmpty) ? verified(check) : foreseen(check);
  if (!above) {
    const fix = "Sign it with one of those, or add its CA there. Intermediates go after it in the same file.";
    yield* violation(leaf, `is not signed by any certificate in ${bundle.title}. ${fix}`, hint);
    return;
  }
  yield* violation(leaf, faults.verifierFault(leaf.facts, above.length === 0), hint);
  for (const [index, held] of above.entries()) {
    const { facts } = held;
    const isAnchor = index === above.length - 1;
    const below = [leaf, ...above.slice(0, index)].map((other) => other.facts);
    const fault =
      // The dates of everything in the bundle are judged with the bundle.
      (isAnchor ? undefined : faults.validityFault(facts, now)) ??
      faults.authorityFault(facts, index + check.casBelow) ??
      check.usageFault(facts, isAnchor) ??
      faults.verifierFault(facts, isAnchor) ??
      faults.nameConstraintFault(facts, below);
    yield* violation(held, fault, hint);
  }
}

function verified({ file, bundle }: ChainCheck): Held[] | undefined {
  return chainOf(file.value!, bundle.value ?? [])
    ?.slice(1)
    .map((certificate) => heldIn(bundle.value!.includes(certificate) ? bundle : file, certificate));
}

/** Before anything is issued, a bundle that is made of other `tls` certificates alone cannot hold the signer. */
function foreseen({ file, leaf, bundle, now }: ChainCheck): Held[] | undefined {
  const signers = signersOf(file, leaf, now);
  const chain = [leaf, ...signers].flatMap(({ resource }) => resource ?? []);
  const top = chain.at(-1);
  const sources = bundle.sources ?? [];
  const isTraced = top && isRoot(top) && sources.some(isCertificate) && sources.every(isTlsResource);
  // A bundle may also take its root from the `caCertPem` of another certificate with the same signer.
  const related = sources.flatMap((source) => [source, ...feeding(source, "caCertPem")]);
  return isTraced && !related.some((source) => chain.includes(source)) ? undefined : signers;
}
