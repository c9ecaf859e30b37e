/** Where a rotation will stand once this update is through. */
import { ClusterError } from "../../cluster/cluster";
import type { Survey } from "../../cluster/survey";
import { retiringIn } from "../../core/args/defaults";
import type { Blocker } from "../../core/rotation/blockers";
import { outlookOf, type RotationPlan } from "../../core/rotation/plan";
import { publicBlocker, type RotationProgress } from "../../core/rotation/progress";
import { liveAfter, stageAfter } from "../../core/rotation/stages";
import type { WantedTrust } from "../../core/rotation/step";
import { stepsLeft, type TrustKind } from "../../core/rotation/words";
import type { MeshSettings } from "../scope/args";
import type { Scope } from "../scope/scope";

export interface Standing {
  readonly wanted: WantedTrust;
  readonly haveSigned: readonly string[];
  /** Undefined where there is no cluster to see. */
  readonly seen?: { readonly survey: Survey; readonly plan: RotationPlan };
}

export async function progressOf(
  scope: Scope,
  kind: TrustKind,
  settings: MeshSettings,
  standing: Standing,
): Promise<RotationProgress> {
  const { wanted, haveSigned, seen } = standing;
  if (!settings.rotation.automatic) {
    const outlook = outlookOf(wanted, haveSigned, new Date());
    const done = outlook.phase === "steady";
    const edits = done ? [] : stepsLeft(kind, wanted.signer.name, outlook);
    return { done, phase: outlook.phase, blockers: edits.map((message) => ({ kind: "edit", message })) };
  }

  const set = settings[kind];
  const next = stageAfter(wanted, set.nextSigner ?? set.signer, retiringIn(set));
  if (!next) return { done: true, phase: "steady", blockers: [] };
  const blockers = (await blockersOf(kind, next, settings, seen)).map(publicBlocker);
  return {
    done: false,
    phase: next.signer === wanted.signer ? "switched" : "added",
    blockers: blockers.map((one) => ({ ...one, message: scope.marks.redacted(one.message) })),
  };
}

async function blockersOf(
  kind: TrustKind,
  next: WantedTrust,
  settings: MeshSettings,
  seen: Standing["seen"],
): Promise<readonly Blocker[]> {
  if (!seen) return [{ kind: "unreadable", reason: "this update does not read it" }];
  const { survey, plan } = seen;
  try {
    const { blockers } = await survey.plan(kind, next, liveAfter(plan, survey.now));
    // The update that adds a root rolls the control plane.
    return plan.step.added.length > 0 ? blockers.flatMap((blocker) => outside(settings.namespace, blocker)) : blockers;
  } catch (error) {
    if (error instanceof ClusterError) return [{ kind: "unreadable", reason: error.message }];
    throw error;
  }
}

function outside(namespace: string, blocker: Blocker): Blocker[] {
  if (blocker.kind !== "workload" || blocker.peer) return [blocker];
  const workloads = blocker.workloads.filter((workload) => workload.namespace !== namespace);
  return workloads.length > 0 ? [{ ...blocker, workloads }] : [];
}
