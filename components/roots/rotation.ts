/** A set of roots in its role: what the guards judge of its rotation, and what the outputs say of it. */
import * as pulumi from "@pulumi/pulumi";
import { HAVE_SIGNED_ANNOTATION } from "../../core/rotation/live";
import { outlookOf } from "../../core/rotation/plan";
import type { RotationProgress } from "../../core/rotation/progress";
import { nextStep, type TrustKind } from "../../core/rotation/words";
import { ifSeen } from "../../guards/guard";
import { stepProblems } from "../../guards/rotation-step";
import type { MeshSettings } from "../scope/args";
import type { Scope } from "../scope/scope";
import { progressOf, type Standing } from "./progress";
import type { RootSet } from "./root-set";
import { surveyOf } from "./survey";

export interface Rotation {
  /** For the Secrets, from which later updates read who has signed. */
  readonly annotations: Record<string, pulumi.Output<string>>;
  readonly rotation: pulumi.Output<RotationProgress>;
  nextStep(advice: pulumi.Output<string[]>): pulumi.Output<string>;
}

export function declareRotation(scope: Scope, kind: TrustKind, set: RootSet, settings: MeshSettings): Rotation {
  scope.gate.declare("roots", { path: kind, set: set.reading });
  scope.gate.declare("trust", { kind, settings, set: set.reading, survey: () => surveyOf(scope, settings) });

  async function look(): Promise<Standing> {
    const wanted = await set.reading;
    const seen = await ifSeen(
      surveyOf(scope, settings).then(async (survey) => ({ survey, plan: await survey.plan(kind, wanted) })),
    );
    return { wanted, seen, haveSigned: seen?.plan.step.haveSigned ?? [wanted.signer.certificate?.fingerprint ?? ""] };
  }
  let looking: Promise<Standing> | undefined;
  const standing = (): Promise<Standing> => (looking ??= look());
  // An export only reads.
  if (kind === "trustAnchors" && !scope.component.isExport) {
    scope.writes.push({
      isDue: () => standing().then(({ seen }) => !!seen && seen.survey.mustAnnounce(seen.plan)),
      async act() {
        const { survey, plan } = (await standing()).seen!;
        return stepProblems(kind, await survey.announce(plan), survey.now);
      },
    });
  }

  // Through the bundle, so that all are unknown while a root is.
  const settled = <T>(value: (found: Standing) => T | Promise<T>): pulumi.Output<T> =>
    set.bundlePem.apply(async () => value(await standing())) as pulumi.Output<T>;
  const rotation = settled((found) => progressOf(scope, kind, settings, found));
  return {
    annotations: { [HAVE_SIGNED_ANNOTATION]: settled(({ haveSigned }) => haveSigned.join()) },
    rotation,
    nextStep: (advice) =>
      pulumi.all([advice, rotation]).apply(([lines, progress]) =>
        settled(({ wanted, haveSigned }) => {
          const outlook = outlookOf(wanted, haveSigned, new Date());
          return nextStep(kind, wanted.signer.name, outlook, lines, settings.rotation.automatic ? progress : undefined);
        }),
      ),
  };
}
