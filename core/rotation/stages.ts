/** An automatic rotation: the sets of roots that lie between what a cluster holds and the end that the user has stated. */
import type { RotationPlan } from "./plan";
import {
  certificatesOf,
  includes,
  isEmpty,
  type LiveTrust,
  type Root,
  signersOf,
  trustedIn,
  type WantedTrust,
} from "./step";

/** `roots` has those that retire, too. */
export interface Goal extends WantedTrust {
  readonly retiring: readonly string[];
}

/**
 * What an update could apply, the furthest first. The last keeps the signer, if the goal still has that root. A retiring
 * root that has left is in none of them.
 */
export function stagesOf(goal: Goal, live: LiveTrust, now: Date): WantedTrust[] {
  const { roots, signer, abandon, retiring } = goal;
  const signers = signersOf(live, certificatesOf(roots));
  const held = [...trustedIn(live), ...signers];
  // A new cluster may have to join its peers where they stand.
  const isHeld = ({ certificate }: Root, among = held): boolean =>
    certificate !== undefined &&
    now <= certificate.notAfter &&
    !abandon.includes(certificate.fingerprint) &&
    (isEmpty(live) || includes(among, certificate));

  const staying = roots.filter(({ name }) => !retiring.includes(name));
  const all = roots.filter((root) => staying.includes(root) || isHeld(root));
  // Where the issuer has been deleted, any trusted root may be the one that signed.
  const former = all.filter((root) => root !== signer && isHeld(root, live.secrets.length > 0 ? signers : held));
  return [
    ...(staying.length < all.length ? [{ roots: staying, signer, abandon }] : []),
    ...[signer, ...former].map((root) => ({ roots: all, signer: root, abandon })),
  ];
}

/** The goal's roots as far as they are in use, for an update that may take no step. Undefined if none of them signs. */
export function standstillOf({ roots, abandon }: Goal, live: LiveTrust): WantedTrust | undefined {
  const trusted = roots.filter(({ certificate }) => includes(trustedIn(live), certificate));
  const signer = trusted.find(({ certificate }) => signersOf(live, [certificate!]).length > 0);
  return signer && { roots: trusted, signer, abandon };
}

/** The stage after this one. Undefined at the end. */
export function stageAfter(
  stage: WantedTrust,
  signerName: string,
  retiring: readonly string[],
): WantedTrust | undefined {
  const signer = stage.roots.find(({ name }) => name === signerName) ?? { name: signerName };
  if (signer !== stage.signer) return { ...stage, signer };
  const roots = stage.roots.filter(({ name }) => !retiring.includes(name));
  return roots.length < stage.roots.length ? { ...stage, roots } : undefined;
}

/** What the cluster will hold once the plan's step is applied. */
export function liveAfter({ wanted, live, step }: RotationPlan, now: Date): LiveTrust {
  const isBundleNew = step.added.length + step.removed.length > 0;
  const certificates = certificatesOf(wanted.roots);
  const issued = certificates.filter((root) => root === wanted.signer.certificate);
  return {
    bundles: isBundleNew ? live.bundles.map(({ holder }) => ({ holder, certificates, changed: now })) : live.bundles,
    secrets: step.newSigner
      ? live.secrets.map(({ holder }) => ({ holder, certificates: issued, changed: now }))
      : live.secrets,
    haveSigned: step.haveSigned,
  };
}
