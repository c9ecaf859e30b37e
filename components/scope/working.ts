/** Success means that the mesh works. This looks once every change has been made, so it blocks no renewal and no repair. */
import { setTimeout as sleep } from "node:timers/promises";
import * as pulumi from "@pulumi/pulumi";
import type { Cluster } from "../../cluster/cluster";
import { readConfig } from "../../cluster/rotation";
import { injectorFaults } from "../../cluster/serving";
import { describeObject, isSameObject } from "../../core/kubernetes/manifest";
import { count, type Problem, when } from "../../core/problems";
import { objectOf } from "../../core/state";
import { SECOND } from "../../core/time";
import { onRealEngine } from "../run/engine";
import { PATIENCE } from "../targets/cluster/proof";
import { problemsIn } from "./gate";
import { peek } from "./inputs";
import type { Scope } from "./scope";

export async function requireWorking(scope: Scope): Promise<void> {
  const { gate, run, evidence } = scope;
  if (scope.objects.length === 0 || evidence.isPreview || gate.isVoid || !onRealEngine()) return;
  const applied = peek(pulumi.all(scope.resources).apply((all) => all.flat().map(({ urn }) => urn)));
  run.applying.push(applied);
  await applied;
  const problems = await faultsOf(scope, await scope.sources.cluster()).catch(problemsIn);
  if (problems.length === 0) return;
  // A failure ends the run, so the other meshes of the program finish their changes first.
  await Promise.allSettled(run.applying);
  if (!run.stoppedBy) await gate.refuse(problems);
}

async function faultsOf(scope: Scope, before: Cluster): Promise<Problem[]> {
  const [now, { self, own }] = [before.afresh(), await scope.history];
  const saved = own.flatMap(objectOf);
  // Under --target, a running mesh may go without something new.
  const expected = scope.objects.filter(
    (object) => !self?.outputs.given || saved.some((one) => isSameObject(one, object)),
  );
  const found = await Promise.all(expected.map(async (object) => (await before.get(object)) ?? now.get(object)));
  const [missing, ...others] = expected.filter((_, index) => !found[index]);
  if (missing) {
    const more = others.length > 0 ? `, with ${count(others.length, "more object")} of the mesh` : "";
    const fix = "Run `pulumi up --refresh`, without --target or --exclude.";
    return when(true, describeObject(missing), `is missing from the cluster${more}. ${fix}`);
  }

  const [settings] = [...scope.evidence.declared("mesh"), ...scope.evidence.declared("webhooks")];
  // Where another tool installs the control plane, that may come after this update.
  if (!settings?.webhooks.enabled || !(await readConfig(now, settings.namespace))) return [];
  for (const deadline = Date.now() + PATIENCE; ; await sleep(SECOND / 4)) {
    const faults = await injectorFaults(before.afresh());
    if (faults.length === 0 || Date.now() > deadline)
      return faults.map((fault) => ({
        path: "the proxy injector",
        message: `does not work, although every change was made. ${fault}`,
      }));
  }
}
