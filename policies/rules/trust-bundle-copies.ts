import { identityOf } from "../certificates/identity";
import { certificatesIn, type CertificateSlot, isSame } from "../certificates/slots";
import { type Finding, violation } from "../finding";
import type { Rule } from "../rule";

export const trustBundleCopies: Rule = {
  name: "trust-bundle-copies",
  description: "The copies of the trust bundle must agree, so that `linkerd check` judges what the mesh really trusts.",
  *check(install) {
    const { trustRoots, inValues, inSecret } = identityOf(install);
    yield* missing(trustRoots, inValues);
    yield* missing(inValues, trustRoots);
    // cert-manager writes only the signing root to `ca.crt`, so that copy may hold less than the mesh trusts.
    yield* missing(inSecret, trustRoots ?? inValues);
  },
};

function missing(copy: CertificateSlot | undefined, other: CertificateSlot | undefined): Finding[] {
  if (!copy || !other?.value) return [];
  return certificatesIn(copy)
    .filter((held) => !certificatesIn(other).some((candidate) => isSame(held, candidate)))
    .flatMap((held) => violation(held, `is not in ${other.title}. Give both the same bundle.`));
}
