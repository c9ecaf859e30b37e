import assert from "node:assert/strict";
import * as path from "node:path";
import { ROOT, useSandbox } from "../e2e/support";
import { allEdits } from "../support/edits/catalogue";
import { runSequence } from "../support/edits/sequence";

const NOTHING = "async () => undefined";
const NO_PROBLEMS = "async () => []";

const without = (module, name, standIn) => ({
  name,
  code: `require(${JSON.stringify(path.join(ROOT, "dist", module))}).${name} = ${standIn};`,
});
const CREATION_OVER_OWN = without("components/guards/replacement", "creationOverOwn", NOTHING);

/** What is taken out, and the steps: an edit's name, or the resource to replace. */
const GUARDS = [
  [[without("components/guards/removal", "removalProblems", NO_PROBLEMS)], ["controlPlane.enabled = false"]],
  [[without("components/guards/backend", "requireBackend", NOTHING)], ["controlPlane.values.controllerReplicas = 0"]],
  [[without("components/guards/install", "guardInstall", NOTHING)], ['trustDomain = "example.test"']],
  [[without("components/guards/replacement", "secondCreation", NOTHING)], [/anchors-initial-key$/]],
  [[CREATION_OVER_OWN], [/:Secret::.*proxy-injector$/]],
  [
    [without("components/guards/controllers", "controllerProblems", NO_PROBLEMS)],
    ["certManager.enabled = true", "certManager.enabled = false"],
  ],
  // The model's overlay is in the mesh's own stack, where either of these stops it.
  [
    [without("components/guards/overlay", "overlayProblems", NO_PROBLEMS), CREATION_OVER_OWN],
    ["overlay = {", "overlay = undefined"],
  ],
  [
    [without("core/linkerd/upgrade", "judgeChange", "() => ({ problems: [], warnings: [] })")],
    ['controlPlane.values.linkerdVersion = "edge-26'],
  ],
  [[without("core/rotation/words", "refusalsOf", "() => []")], ["trustAnchors: drop the first root"]],
];

describe("the model of edits", () => {
  for (const [removed, actions] of GUARDS) {
    describe(`without ${removed.map(({ name }) => name).join(" and ")}`, () => {
      const sandbox = useSandbox({ realInjector: false });

      it("finds harm", async () => {
        const edits = await allEdits();
        const steps = actions.map((action) =>
          action instanceof RegExp
            ? { aim: "--replace", resource: action, edits: [] }
            : { aim: "", edits: [edits.find((edit) => edit.name.startsWith(action))] },
        );
        const preamble = removed.map(({ code }) => code).join("");
        await assert.rejects(runSequence(sandbox(), steps, preamble), (error) => {
          console.log(`      ${error.message.split("\n")[0]}`);
          return /^A step did harm/.test(error.message) && !/TypeError/.test(error.message.split("\n")[0]);
        });
      });
    });
  }
});
