import { type Problem, under, when } from "../core/problems";
import type { RotationPlan } from "../core/rotation/plan";
import { isEmpty } from "../core/rotation/step";
import { refusalsOf, type TrustKind } from "../core/rotation/words";
import { type Guard, Unseen } from "./guard";
import { rootSetProblems } from "./root-change";

const NEEDS_CLUSTER = "goes by the live cluster. In an export, name that in rotation.observe.";
const ONLY_EXPORTS = "is for an export. This component reads its provider's cluster: remove it.";

export const rotationStep: Guard<"trust"> = {
  name: "rotation-step",
  refuses: "A step of a rotation that a pod, a webhook server or a peer is not ready for, and several steps at once.",
  about: "trust",
  reads: () => ["abandon", "propagationSeconds", "namespace", "rotation.peers", "rotation.observe"],
  async judge({ kind, settings: { rotation }, set, survey: startSurvey }, { component, now }) {
    const readsCluster = rotation.automatic || Object.keys(rotation.peers).length > 0;
    if (readsCluster && component.isExport && !rotation.observe) return when(true, "rotation", NEEDS_CLUSTER);
    if (rotation.observe && !component.isExport) return when(true, "rotation.observe", ONLY_EXPORTS);
    if (rootSetProblems(await set, now).length > 0) return [];
    const survey = await startSurvey();
    const plan = await survey.plan(kind, await set);
    const problems = stepProblems(kind, plan, survey.now);
    const unread =
      problems.length === 0 && kind === "trustAnchors" && isEmpty(plan.live) ? await survey.unreadPeers() : [];
    if (unread.length === 0) return problems;
    const causes = unread.map(
      ({ name, fault }) => `Whether this new mesh shares trust with the peer "${name}" is not checked: ${fault}.`,
    );
    throw new Unseen("rotation.peers", causes.join(" "), "firstPeer");
  },
};

export function stepProblems(kind: TrustKind, plan: RotationPlan, now: Date): Problem[] {
  return refusalsOf(plan, now).flatMap((one) => (one.path.startsWith("rotation.") ? one : under(kind, [one])));
}
