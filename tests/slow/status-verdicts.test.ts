import assert from "node:assert/strict";
import * as fs from "node:fs";
import { FAULTS, installWith, VERDICTS_FILE } from "../support/faults";
import { EDGE } from "../support/linkerd-install";
import { memoryCluster, running, statusOf } from "../support/memory/status";

const recorded = JSON.parse(fs.readFileSync(VERDICTS_FILE, "utf8"));
/** The injector cannot start on these values, which only a trial pod shows. */
const ONLY_LIVE = ["highAvailability is text", "controllerReplicas is text"];
/** These neighbours have a second root, or one with 61 days left. docs/command.md lists both as needing something done. */
const ROOTS_ARE_DUE =
  /^(an anchor is|a second anchor|the anchor has expired|two anchors)|caBundle is of another|second CA/;

describe("meshwright status beside the recorded verdicts of linkerd check", () => {
  const statusWith = async (fault, side) => statusOf(memoryCluster(running(await installWith(fault, side, EDGE))));
  const fails = ({ name }) => recorded[name][EDGE].broken.some((verdict) => verdict.startsWith("error"));

  for (const fault of FAULTS.filter(fails).filter(({ name }) => !ONLY_LIVE.includes(name))) {
    it(fault.name, async () => {
      const { findings } = await statusWith(fault, "broken").catch(({ message }) => {
        assert.match(message, /not YAML/);
        return { findings: [message] };
      });
      const healthy = await statusWith(fault, "healthy");
      assert.ok(
        findings.some((one) => !healthy.findings.includes(one) && !/A rotation of/.test(one)),
        findings.join("\n"),
      );
      assert.doesNotMatch(findings.join(), /-----BEGIN [A-Z]|[A-Za-z0-9+/]{40}/);
      const excused = ROOTS_ARE_DUE.test(fault.name) ? healthy.checks.rotation + healthy.checks.expiry : 0;
      assert.equal(healthy.findings.length, excused, healthy.findings.join("\n"));
    });
  }
});
