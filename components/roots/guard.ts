/** Holds an update up until its step of a rotation is safe. */
import * as pulumi from "@pulumi/pulumi";
import { type RotationSettings, surveyTrustAnchors, surveyWebhookAuthorities } from "../../cluster/rotation";
import { under, when } from "../../core/problems";
import { HAVE_SIGNED_ANNOTATION } from "../../core/rotation/live";
import { outlookOf } from "../../core/rotation/plan";
import { changesRoots } from "../../core/rotation/step";
import { nextStep, refusalsOf, type TrustKind } from "../../core/rotation/words";
import { Scope } from "../scope/scope";
import { READ_FROM_STATE } from "../scope/state";
import type { RootSet } from "./root-set";

export interface Guarded {
  /** The record for the Secrets. */
  readonly annotations: Record<string, pulumi.Output<string>>;
  nextStep(advice: pulumi.Output<string[]>): pulumi.Output<string>;
}

const SURVEYS = { trustAnchors: surveyTrustAnchors, webhookAuthorities: surveyWebhookAuthorities };

export function guardRotation(scope: Scope, kind: TrustKind, set: RootSet, settings: RotationSettings): Guarded {
  const verdict = set.checked.then(async (wanted) => {
    const cluster = wanted.problems.length === 0 && (await scope.target.cluster());
    if (!cluster)
      return { wanted, problems: wanted.problems, haveSigned: [wanted.signer.certificate?.fingerprint ?? ""] };
    const survey = await SURVEYS[kind](cluster, settings, wanted);
    // The state is too old a witness for any step.
    const needsLive = `the roots or the signer would change, which needs the live cluster. Undo that edit, or unset ${READ_FROM_STATE}.`;
    const problems = cluster.isLive
      ? refusalsOf(survey, cluster.now())
      : when(changesRoots(survey.wanted, survey.live), "authorities", needsLive);
    return { wanted, problems, haveSigned: survey.step.haveSigned };
  });
  scope.check(async () => under(kind, (await set.checked).problems));
  scope.check(async () => under(kind, (await verdict).problems), ["abandon", "propagationSeconds", "namespace"]);
  // Through the bundle, so that both are unknown while a root is.
  const settled = <T>(value: (found: Awaited<typeof verdict>) => T): pulumi.Output<T> =>
    set.bundlePem.apply(async () => value(await verdict));
  return {
    annotations: { [HAVE_SIGNED_ANNOTATION]: settled(({ haveSigned }) => haveSigned.join()) },
    nextStep: (advice) =>
      advice.apply((lines) =>
        settled(({ wanted, haveSigned }) =>
          nextStep(kind, wanted.signer.name, outlookOf(wanted, haveSigned, new Date()), lines),
        ),
      ),
  };
}
