import assert from "node:assert/strict";
import { useSandbox } from "../e2e/support";
import { allEdits } from "../support/edits/catalogue";
import { drawSteps, runSequence } from "../support/edits/sequence";

const SEED = Number(process.env.SEED ?? 17);
const [SEQUENCES, STEPS] = [10, 20];

describe(`${SEQUENCES * STEPS} steps of edits and flags, with the seed ${SEED}`, () => {
  for (let index = 0; index < SEQUENCES; index++) {
    describe(`sequence ${index}`, () => {
      const sandbox = useSandbox({ realInjector: false });

      it("leaves the mesh intact, and a way back from each refusal", async () => {
        const steps = drawSteps(await allEdits(), SEED, SEQUENCES * STEPS).slice(index * STEPS, (index + 1) * STEPS);
        const log = await runSequence(sandbox(), steps);
        const refused = log.filter(({ isRefused }) => isRefused).length;
        console.log(`      ${refused} of ${log.length} steps were refused`);
        assert.ok(refused < log.length);
      }).timeout(1_800_000);
    });
  }
});
