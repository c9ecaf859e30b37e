/** The rules of a rotation where no cluster can be asked: a stack of shared roots, or an export to Git. */
import { Certificate } from "../pki/x509";
import { type Problem, when } from "../problems";
import { certificatesOf, includes, type WantedTrust } from "./step";

/** Ends the name of the resource that shows a set to have passed an update. */
export const ESTABLISHED = "-established";

/** A set as the last successful update left it. */
export interface SetRecord {
  readonly roots: readonly Certificate[];
  /** Its fingerprint. Undefined for a set of several roots from before this was recorded. */
  readonly signer?: string;
}

/** `isNew` says that the signer is being generated, so that it is new although a preview cannot show it. */
export function recordedStepProblems(wanted: WantedTrust, before: SetRecord, isNew: boolean, now: Date): Problem[] {
  const { roots, signer, abandon } = wanted;
  const relied = before.roots.filter(({ notAfter, fingerprint }) => now <= notAfter && !abandon.includes(fingerprint));
  const signing = relied.filter(({ fingerprint }) => fingerprint === (before.signer ?? fingerprint));
  if (signing.length === 0) return [];
  const override = `For a leaked root, list its fingerprint in abandon: ${signing.map(({ fingerprint }) => fingerprint).join(", ")}`;
  if (signer.certificate ? !includes(before.roots, signer.certificate) : isNew) {
    const message =
      `"${signer.name}" is a new root, and would sign before anything trusts it. If you renamed a root, undo that. ` +
      `To rotate, add the new root first and keep the old signer. ${override}`;
    return [{ path: "signer", message }];
  }
  const kept = certificatesOf(roots);
  const [dropped] = kept.length < roots.length ? [] : signing.filter((root) => !includes(kept, root));
  return when(
    dropped,
    "authorities",
    `"${dropped?.subject}" ${before.signer ? "signs" : "may sign"} until this update, and would go with its key. Keep it for one ` +
      `more update, and remove it once every cluster has moved to "${signer.name}". ${override}`,
  );
}
