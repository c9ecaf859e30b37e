import assert from "node:assert/strict";
import { withDefaults } from "../../../core/args/defaults";
import { GUARDS } from "../../../guards";
import { Unseen } from "../../../guards/guard";
import { outcomeOf, verdictOf } from "../../../guards/verdict";
import { evidenceOf, guardCases } from "../../support/guard-cases";

describe("the guard", () => {
  let cases;
  before(async () => (cases = await guardCases()));

  for (const guard of GUARDS) {
    describe(guard.name, () => {
      /** Each case is the passing one with some changes. */
      function verdict(change = {}) {
        const { passes } = cases[guard.name];
        const world = { ...passes, ...change, declared: { ...passes.declared, ...change.declared } };
        return verdictOf(guard, world.declared, evidenceOf(world));
      }

      it("passes", async () => assert.deepEqual(await verdict(), { findings: [] }));

      it("refuses", async () => {
        const { refuses } = cases[guard.name];
        assert.ok(refuses.length > 0);
        for (const [change, expected] of refuses) {
          const { findings, undecided } = await verdict(change);
          // An update is refused for what a guard cannot decide.
          const problems = findings?.filter(({ path }) => path) ?? (guard.name === "readable-state" && [undecided]);
          assert.match(problems.map(({ path, message }) => `${path}: ${message}`).join("\n"), expected);
        }
      });

      it("is undecided without its evidence, if it needs any", async () => {
        const { undecided } = cases[guard.name];
        if (undecided === "never") return assert.deepEqual(await verdict({ unseen: "all" }), { findings: [] });
        assert.ok(undecided.length > 0);
        for (const change of undecided) assert.ok((await verdict(change)).undecided, JSON.stringify(change));
      });
    });
  }
});

describe("an undecided guard", () => {
  const install = [["install", withDefaults({})]];

  it("refuses an update, once for each cause", async () => {
    const { problems } = await outcomeOf(install, evidenceOf({ unseen: "cluster" }));
    assert.deepEqual(
      problems.map(({ path }) => path),
      ["cluster"],
    );
  });

  it("is named in a preview", async () => {
    const { problems, undecided } = await outcomeOf(install, evidenceOf({ unseen: "cluster", isPreview: true }));
    assert.deepEqual(problems, []);
    assert.match(undecided.join(), /^cluster: cannot be read.*\(one-linkerd, trust-domain\)$/);
  });

  for (const [exception, warnings] of [
    ["export", []],
    ["firstPeer", ["cluster: is away"]],
  ]) {
    it(`lets an update through under the exception ${exception}`, async () => {
      const evidence = {
        ...evidenceOf({}),
        cluster: () => Promise.reject(new Unseen("cluster", "is away", exception)),
      };
      assert.deepEqual(await outcomeOf(install, evidence), { problems: [], warnings, undecided: [] });
    });
  }

  it("does not hide a fault in the code", () =>
    assert.rejects(
      outcomeOf(install, { ...evidenceOf({}), cluster: () => Promise.reject(new TypeError()) }),
      TypeError,
    ));
});
