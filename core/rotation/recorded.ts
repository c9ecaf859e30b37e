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

/** The steps from the record to the wanted roots that are safe only if the cluster is ready, each with a name of its own. */
export function delicateSteps(
  { roots, signer, abandon }: WantedTrust,
  before: SetRecord,
  now: Date,
): { name: string; needs: string }[] {
  const relied = before.roots.filter(({ notAfter, fingerprint }) => now <= notAfter && !abandon.includes(fingerprint));
  const short = ({ fingerprint }: Certificate): string => fingerprint.slice(0, 8);
  const former = relied.find(({ fingerprint }) => fingerprint === before.signer);
  const kept = certificatesOf(roots);
  const isSwitch = former && signer.certificate && signer.certificate.fingerprint !== former.fingerprint;
  const switches = isSwitch
    ? [
        {
          name: `sign-${short(former)}-${short(signer.certificate)}`,
          needs: `"${signer.name}" may sign only once Flux has applied the bundle with it, and every meshed pod has restarted since.`,
        },
      ]
    : [];
  // A supplied root that a preview does not know may be any of them.
  const isKnown = roots.every((root) => root.certificate || "generated" in root);
  const removals = relied
    .filter((root) => isKnown && !includes(kept, root))
    .map((root) => ({
      name: `remove-${short(root)}`,
      needs: `"${root.subject}" may go only once Flux has applied the new signer, and no proxy or server holds a certificate from this root: after a restart of each, or a day.`,
    }));
  return [...switches, ...removals];
}
