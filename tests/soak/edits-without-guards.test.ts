import assert from "node:assert/strict";
import * as path from "node:path";
import { ROOT, useSandbox } from "../e2e/support";
import { allEdits } from "../support/edits/catalogue";
import { runSequence } from "../support/edits/sequence";

const NOTHING = "async () => undefined";
const NO_PROBLEMS = "async () => []";

/** The module, its function, what stands in for that, and steps: an edit's name, or the resource to replace. */
const GUARDS = [
  ["components/guards/removal", "removalProblems", NO_PROBLEMS, ["controlPlane.enabled = false"]],
  ["components/guards/backend", "requireBackend", NOTHING, ["controlPlane.values.controllerReplicas = 0"]],
  ["components/guards/install", "guardInstall", NOTHING, ['trustDomain = "example.test"']],
  ["components/guards/replacement", "secondCreation", NOTHING, [/anchors-initial-key$/]],
  ["components/guards/replacement", "creationOverOwn", NOTHING, [/:Secret::.*proxy-injector$/]],
  [
    "components/guards/controllers",
    "controllerProblems",
    NO_PROBLEMS,
    ["certManager.enabled = true", "certManager.enabled = false"],
  ],
  ["components/guards/overlay", "overlayProblems", NO_PROBLEMS, ["overlay = {", "overlay = undefined"]],
  [
    "core/linkerd/upgrade",
    "judgeChange",
    "() => ({ problems: [], warnings: [] })",
    ['controlPlane.values.linkerdVersion = "edge-26'],
  ],
  ["core/rotation/words", "refusalsOf", "() => []", ["trustAnchors: drop the first root"]],
];

describe("the model of edits", () => {
  for (const [module, name, standIn, actions] of GUARDS) {
    describe(`without ${name}`, () => {
      const sandbox = useSandbox({ realInjector: false });

      it("finds harm", async () => {
        const edits = await allEdits();
        const steps = actions.map((action) =>
          action instanceof RegExp
            ? { aim: "--replace", resource: action, edits: [] }
            : { aim: "", edits: [edits.find((edit) => edit.name.startsWith(action))] },
        );
        const preamble = `require(${JSON.stringify(path.join(ROOT, "dist", module))}).${name} = ${standIn};`;
        await assert.rejects(runSequence(sandbox(), steps, preamble), (error) => {
          console.log(`      ${error.message.split("\n")[0]}`);
          return /^A step did harm/.test(error.message) && !/TypeError/.test(error.message.split("\n")[0]);
        });
      });
    });
  }
});
