/** Whether a certificate leads up to a bundle, by the rules of Linkerd's verifiers. */
import * as faults from "../../core/pki/certificate-faults";
import { chainFaults, type Purpose } from "../../core/pki/chain-faults";
import { chainOf } from "../../core/pki/x509";
import { type Finding, violation } from "../finding";
import { feeding } from "../stack/graph";
import { isCertificate, isRoot, isTlsResource } from "./planned";
import { type CertificateSlot, certificatesIn, type Held, heldIn, signersOf } from "./slots";

export interface ChainCheck {
  readonly file: CertificateSlot;
  readonly leaf: Held;
  readonly bundle: CertificateSlot;
  readonly now: Date;
  readonly hint: string;
  readonly purpose: Purpose;
}

export function* chainFindings(check: ChainCheck): Iterable<Finding> {
  const { file, leaf, bundle, now, hint, purpose } = check;
  const above = file.value && (bundle.value || bundle.isEmpty) ? verified(check) : foreseen(check);
  if (!above) {
    const fix = "Sign it with one of those, or add its CA there. Intermediates go after it in the same file.";
    yield* violation(leaf, `is not signed by any certificate in ${bundle.title}. ${fix}`, hint);
    return;
  }
  const chain = [leaf, ...above];
  const found = chainFaults(
    chain.map(({ facts }) => facts),
    purpose,
  );
  for (const [index, held] of chain.entries()) {
    const isAnchor = index === above.length;
    // The dates of the leaf and of everything in the bundle are judged with those.
    const dates = index > 0 && !isAnchor ? faults.validityFault(held.facts, now) : undefined;
    const depth = index > 0 && isAnchor && purpose.proxies ? faults.authorityFault(held.facts, 1, true) : undefined;
    yield* violation(held, dates ?? found[index]![0] ?? depth, hint);
  }
}

/** One certificate that Go cannot parse spoils the whole slot. */
export function unreadableIn(slots: readonly CertificateSlot[], version: Purpose["version"], hint: string): Finding[] {
  return slots.flatMap(certificatesIn).flatMap((held) => violation(held, faults.parseFault(held.facts, version), hint));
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
