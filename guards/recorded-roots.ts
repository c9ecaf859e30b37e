import { type Problem, quote, when } from "../core/problems";
import { certificatesIn } from "../core/rotation/live";
import { delicateSteps, ESTABLISHED, recordedStepProblems, type SetRecord } from "../core/rotation/recorded";
import { certificatesOf, includes, trustedIn, type WantedTrust } from "../core/rotation/step";
import { recordIn, type Saved } from "../core/state";
import type { Evidence, Guard } from "./guard";

export const recordedRoots: Guard<"rootRecord"> = {
  name: "recorded-roots",
  refuses:
    "In an export or a stack of shared roots: a new root that signs at once, a dropped signer, and a rename without an alias. In an export, also a step that is neither observed nor confirmed.",
  about: "rootRecord",
  reads: () => ["abandon", "rotation.confirm"],
  async judge({ prefix, lineage, set, retiring, isInUse }, evidence) {
    const [{ all, own }, wanted] = await Promise.all([evidence.state(), set]);
    const before = recordOf(own.filter(({ suffix }) => (evidence.component.name + suffix).startsWith(`${prefix}-`)));
    if (!before) return renameProblems(all, `${await lineage}$`, prefix, wanted, evidence);
    // The meshes that take these roots go on signing with a retiring one for as long as they must.
    const isRetiring = wanted.roots.some(
      ({ name, certificate }) => retiring.includes(name) && certificate?.fingerprint === before.signer,
    );
    if (before.signer && isRetiring && !isInUse) return [];
    const problems = recordedStepProblems(wanted, before, !!wanted.signer.generated, evidence.now);
    return problems.length > 0 || !isInUse ? problems : uncheckedSteps(wanted, before, evidence);
  },
};

/** The guard rotation-step judges a step against the observed cluster, if that runs this very mesh. */
async function uncheckedSteps(wanted: WantedTrust, before: SetRecord, evidence: Evidence): Promise<Problem[]> {
  const trusts = evidence.declared("trust");
  const { observe, confirm = [] } = trusts[0]?.settings.rotation ?? {};
  const steps = delicateSteps(wanted, before, evidence.now).filter(({ name }) => !confirm.includes(name));
  if (steps.length === 0) return [];
  const held = await Promise.all(
    trusts.map(async ({ kind, survey }) => (observe ? trustedIn(await (await survey()).live(kind, wanted)) : [])),
  );
  if (held.flat().some((root) => includes(before.roots, root))) return [];
  const cause = observe ? "The cluster in rotation.observe has none of these roots" : "This export reads no cluster";
  return steps.map(({ name, needs }) => ({
    path: "rotation",
    message: `${needs} ${cause}, so that cannot be checked. Name the mesh's cluster in rotation.observe, or check with \`meshwright status\` and add "${name}" to rotation.confirm.`,
  }));
}

function recordOf(resources: readonly Saved[]): SetRecord | undefined {
  if (!resources.some(({ name }) => name.endsWith(ESTABLISHED))) return undefined;
  // A refused update may have pinned a root that was never trusted.
  const { signer, roots: trusted } = resources.map(recordIn).find((record) => record.signer) ?? {};
  const pinned = resources.flatMap((resource) => certificatesIn(recordIn(resource).certPem));
  const roots = pinned.filter(({ fingerprint }) => trusted?.includes(fingerprint) ?? true);
  return { roots, signer: signer ?? (roots.length === 1 ? roots[0]!.fingerprint : undefined) };
}

/** A new set, in the update that drops another of its kind with none of the same roots. */
function renameProblems(
  all: readonly Saved[],
  lineage: string,
  prefix: string,
  { roots }: WantedTrust,
  evidence: Evidence,
): Problem[] {
  const kind = (text: string): string => text.slice(text.indexOf("linkerd:index:"));
  const peers = all.filter((one) => kind(one.lineage).startsWith(kind(lineage)));
  const kept = certificatesOf(roots);
  const declared = [...evidence.declared("rootRecord"), ...evidence.declaredByOthers("rootRecord")];
  const late = evidence.declaredByOthers("component").filter(({ isLate }) => isLate);
  const gone = peers
    .filter(({ name }) => name.endsWith(ESTABLISHED))
    .map(({ name }) => name.slice(0, -ESTABLISHED.length))
    .filter(
      (name) =>
        !declared.some((set) => set.prefix === name) && !late.some((one) => `${name}-`.startsWith(`${one.name}-`)),
    )
    .find(
      (name) =>
        !recordOf(peers.filter((one) => one.name.startsWith(`${name}-`)))?.roots.some((root) => includes(kept, root)),
    );
  return when(
    gone,
    prefix,
    `would get new roots in the update that deletes those of ${quote(gone)}. If you renamed or moved a component, give it ` +
      "the option aliases, with its old name and parent; if an update under the new name has failed already, run one under " +
      "the old name first. Otherwise remove the old set in an update of its own, or name it in dependsOn if it stays.",
  );
}
