import * as assert from "node:assert/strict";
import * as fs from "node:fs";
import * as path from "node:path";
import { EXTENSION_HINTS } from "../../../policies/extensions/hints";
import { FAULTS, installWith, judgeClusters, NO_REPORT, VERDICTS_FILE } from "../../support/extension-faults";
import { TOKEN } from "../../support/extension-faults/installs";
import { EDGE } from "../../support/linkerd-install";

const recorded = JSON.parse(fs.readFileSync(VERDICTS_FILE, "utf8"));
const manual = ["policies", "checked"]
  .map((page) => fs.readFileSync(path.join(__dirname, `../../../docs/${page}.md`), "utf8"))
  .join("\n");
const hintOf = (verdict) => verdict.split(" ")[1];

describe("the packs beside the recorded verdicts of Linkerd's checks of its extensions", () => {
  it("has a record of every fault", () => {
    const names = FAULTS.map(({ name }) => name);
    assert.deepEqual(Object.keys(recorded), names, "Run npm run record:extension-verdicts.");
  });

  it("has a fault that Linkerd reports for every line that a policy stands for, but the gateway's probe", () => {
    const seen = Object.values(recorded).flatMap((record) => record[EDGE].broken.map(hintOf));
    const ours = Object.values(EXTENSION_HINTS);
    assert.deepEqual(
      ours.filter((hint) => !seen.includes(hint)),
      [EXTENSION_HINTS.gatewayProbe],
    );
    assert.deepEqual(
      ours.filter((hint) => !manual.includes(`\`${hint}\``)),
      [],
    );
  });

  it("gives the table's figures in the manual", () => {
    const outcome = ({ stricter, laxer, policy }) =>
      stricter ? "Only the packs" : laxer ? "Only Linkerd" : policy === "unchecked" ? "Linkerd fails" : "Both";
    for (const row of new Set(FAULTS.map(outcome))) {
      const count = FAULTS.filter((fault) => outcome(fault) === row).length;
      assert.match(manual, new RegExp(`^\\| ${row}[^|]*\\| ${count} `, "m"));
    }
  });

  it("passes each install as it is built, which is the neighbour of each fault that names no other", async () => {
    for (const extension of new Set(FAULTS.map((fault) => fault.extension))) {
      assert.deepEqual(judgeClusters(await installWith({ extension }, "healthy")), []);
    }
  });

  for (const fault of FAULTS) {
    it(fault.name, async () => {
      const linkerd = recorded[fault.name][EDGE];
      assert.deepEqual(linkerd.healthy, [], "Linkerd faults the healthy neighbour");
      if (fault.healthy) assert.deepEqual(judgeClusters(await installWith(fault, "healthy")), []);

      const ours = judgeClusters(await installWith(fault, "broken"));
      const story = `Linkerd says ${JSON.stringify(linkerd.broken)}, and we say ${JSON.stringify(ours, null, 1)}`;
      const reason = fault.stricter ?? fault.laxer;
      if (reason) assert.ok(manual.includes(reason), `docs/policies.md lacks: ${reason}`);
      assert.equal(linkerd.broken.length === 0, fault.stricter !== undefined, story);
      if (fault.laxer) return assert.deepEqual(ours, []);

      const own = ours.filter(({ policy }) => policy === fault.policy);
      assert.ok(own.length > 0, story);
      for (const { message } of ours) assert.doesNotMatch(message, new RegExp(`-----BEGIN|[A-Za-z0-9+/]{40}|${TOKEN}`));
      if (fault.stricter) return;
      // Linkerd's later lines follow from its first.
      const hint = hintOf(linkerd.broken[0]);
      assert.ok(hint === NO_REPORT || own.some(({ message }) => message.endsWith(`#${hint}`)), story);
      const mustBlock = linkerd.broken.some((verdict) => verdict.startsWith("error")) && fault.policy !== "unchecked";
      assert.equal(
        ours.some(({ level }) => level === "mandatory"),
        mustBlock,
        story,
      );
    });
  }
});
