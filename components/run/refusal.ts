/**
 * How a refusal reaches the engine. A program is not told whether it runs for an update, or for `destroy` or `refresh`
 * with `--run-program`, which no guard may block. So it asks for two resources and sees which the engine would create.
 */
import { setImmediate as nextTurn } from "node:timers/promises";
import * as pulumi from "@pulumi/pulumi";
import { RandomId } from "@pulumi/random";
import { type InputError, REPORT_REFUSAL } from "../../core/problems";
import { onRealEngine } from "./engine";
import type { Run } from "./run";

class RefusedUpdate extends pulumi.CustomResource {}

/** For a hook, which must fail its step too. It waits until the run's own error has been shown. */
export async function stopInHook(run: Run, error: Error): Promise<never> {
  run.stop(error);
  await nextTurn();
  await pulumi.log.debug("The update is refused.");
  throw new pulumi.RunError("the update is refused, for the reasons that are listed with the stack");
}

/** Rejects with the refusal. It resolves only where nothing is going to change: outside an update, and under `linkerdMocks`. */
export async function refuseUpdate(
  run: Run,
  parent: pulumi.Resource,
  name: string,
  refusal: InputError,
): Promise<void> {
  if (!onRealEngine()) {
    // In a unit test, a rejection would surface once for each Output that waits, and no test could catch those.
    const report = pulumi.runtime.invoke(REPORT_REFUSAL, { subject: refusal.subject, problems: refusal.problems });
    if ((await report.catch(() => undefined))?.isTaken === true) return;
    throw refusal;
  }
  const probe = (
    act: () => Promise<void>,
    register: (opts: pulumi.ResourceOptions) => pulumi.Resource,
  ): Promise<boolean> =>
    new Promise((resolve) => {
      const beforeCreate = run.hook(() => (resolve(true), act()), true);
      register({ parent, protect: false, hooks: { beforeCreate } }).urn.apply(() => {
        resolve(false);
        // Under --continue-on-error the engine outlives a failed step, but not a resource that it cannot check.
        if (run.stoppedBy) new RefusedUpdate("pulumi:pulumi:RefusedUpdate", `${name}-refusal`);
      });
    });
  // Only an update creates a custom resource, unless --target leaves it out.
  const custom = (opts: pulumi.ResourceOptions): RandomId => new RandomId(`${name}-refusal`, { byteLength: 1 }, opts);
  if (await probe(() => stopInHook(run, refusal), custom)) throw refusal;
  // A component of the same type is left out by the same --target. `destroy` and `refresh` do create one.
  const component = (opts: pulumi.ResourceOptions): pulumi.Resource =>
    new pulumi.ComponentResource("random:index/randomId:RandomId", `${name}-refusal-${Date.now()}`, {}, opts);
  if (!(await probe(async () => {}, component))) {
    run.stop(refusal);
    throw refusal;
  }
  void pulumi.log.warn(`An update would be refused. ${refusal.message}`, parent);
}
