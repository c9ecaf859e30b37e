import * as assert from "node:assert/strict";
import * as fs from "node:fs";
import * as path from "node:path";
import { WEBHOOKS } from "../../core/linkerd/catalogue";
import { HINTS, webhookHints } from "../../core/linkerd/hints";
import { FAULTS, installWith, VERDICTS_FILE } from "../support/faults";
import { EDGE, STABLE } from "../support/linkerd-install";
import { judge } from "../support/policy-run";

const recorded = JSON.parse(fs.readFileSync(VERDICTS_FILE, "utf8"));
const manual = fs.readFileSync(path.join(__dirname, "../../docs/policies.md"), "utf8");
const hintOf = (verdict) => verdict.split(" ")[1];

describe("the packs beside the recorded verdicts of linkerd check", () => {
  it("has a record of every fault, on edge and on 2.14", () => {
    const again = "Run npm run record:verdicts with both CLIs.";
    assert.deepEqual(
      Object.keys(recorded),
      FAULTS.map(({ name }) => name),
      again,
    );
    for (const record of Object.values(recorded)) assert.ok(record[EDGE] && record[STABLE], again);
  });

  it("has a fault that Linkerd reports for every check that the manual says a policy stands for", () => {
    const standsFor = manual.slice(0, manual.indexOf("### Viz, the CNI plugin and multicluster"));
    const promised = new Set(standsFor.match(/l5d-[\w-]+/g));
    const seen = new Set(
      Object.values(recorded).flatMap((record) => Object.values(record).flatMap(({ broken }) => broken.map(hintOf))),
    );
    const ours = [...Object.values(HINTS), ...WEBHOOKS.flatMap((webhook) => Object.values(webhookHints(webhook)))];
    assert.deepEqual(seen, promised);
    assert.deepEqual(new Set(ours.filter(Boolean)), promised);
  });

  it("passes the install as it is built, which is the neighbour of each fault that names no other", async () => {
    for (const version of [EDGE, STABLE]) assert.deepEqual(judge(await installWith({}, "healthy", version)), []);
  });

  for (const fault of FAULTS) {
    it(fault.name, async () => {
      let wasStricter = false;
      for (const [version, linkerd] of Object.entries(recorded[fault.name])) {
        assert.deepEqual(linkerd.healthy, [], `linkerd check ${version} faults the healthy neighbour`);
        if (fault.healthy) assert.deepEqual(judge(await installWith(fault, "healthy", version)), []);

        const ours = judge(await installWith(fault, "broken", version));
        const story = `${version} says ${JSON.stringify(linkerd.broken)}, and we say ${JSON.stringify(ours, null, 1)}`;
        if (fault.only && fault.only !== version) {
          assert.deepEqual([linkerd.broken, ours], [[], []], story);
          continue;
        }
        assert.ok(
          ours.some(({ policy }) => policy === fault.policy),
          story,
        );
        for (const verdict of linkerd.broken) {
          const same = ours.filter(({ hint }) => hint === hintOf(verdict));
          // An object that is absent may be another stack's, so that is reported and does not block.
          const mustBlock = verdict.startsWith("error") && fault.policy !== "unchecked";
          assert.ok(
            same.some(({ level }) => !mustBlock || level === "mandatory"),
            story,
          );
        }
        wasStricter ||= linkerd.broken.length === 0;
        for (const { message } of ours) assert.doesNotMatch(message, /-----BEGIN [A-Z]|[A-Za-z0-9+/]{40}/);
      }
      assert.equal(fault.stricter !== undefined, wasStricter, "Give a reason if, and only if, we are stricter.");
      if (fault.stricter) assert.ok(manual.includes(fault.stricter), `docs/policies.md lacks: ${fault.stricter}`);
    });
  }
});
