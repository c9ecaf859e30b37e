import assert from "node:assert/strict";
import { ROOT, useSandbox } from "../e2e/support";
import { allEdits } from "../support/edits/catalogue";
import { drawSteps, runSequence } from "../support/edits/sequence";

const SEED = Number(process.env.SEED ?? 17);
const [SEQUENCES, STEPS] = [15, 20];

describe(`${SEQUENCES * STEPS} steps of edits, flags and mishaps, with the seed ${SEED}`, () => {
  for (let index = 0; index < SEQUENCES; index++) {
    describe(`sequence ${index}`, () => {
      const sandbox = useSandbox({ realInjector: false });

      it("leaves the mesh intact, and a way back from each refusal", async () => {
        const steps = drawSteps(await allEdits(), SEED, SEQUENCES * STEPS).slice(index * STEPS, (index + 1) * STEPS);
        const log = await runSequence(sandbox(), steps);
        const refused = log.filter(({ isRefused }) => isRefused).length;
        console.log(
          `      ${refused} of ${log.length} steps were refused, and ${log.filter(({ mishap }) => mishap).length} had a mishap`,
        );
        assert.ok(refused < log.length);
      }).timeout(1_800_000);
    });
  }
});

for (const [mechanism, file, name, mishap, harm] of [
  ["the proof", "targets/cluster/proof", "unprovenEntries", "a cut route", /pods are refused/],
  ["the protection", "scope/protection", "declareProtection", "a removed component", /the state has lost/],
]) {
  describe(`the same steps with ${mishap}, without ${mechanism}`, () => {
    const sandbox = useSandbox({ realInjector: false });

    it("do harm", async () => {
      const steps = drawSteps(await allEdits(), SEED, SEQUENCES * STEPS).filter((step) => step.mishap === mishap);
      const prelude = `require(${JSON.stringify(`${ROOT}/dist/components/${file}`)}).${name} = async () => [];`;
      await assert.rejects(runSequence(sandbox(), steps, prelude), harm);
    }).timeout(1_800_000);
  });
}
