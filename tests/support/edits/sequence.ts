/** Seeded sequences of edits and flags on a running mesh, each step judged by what the mesh's users would notice. */
import assert from "node:assert/strict";
import fc from "fast-check";
import * as YAML from "yaml";
import { parseVersion } from "../../../core/linkerd/version";
import { startCertManager } from "../../e2e/support/issuers";
import { addMeshedPod, CONFIG, deployRunning, UP } from "../../e2e/support/running";
import { FIRST_PLAN, programOf } from "./catalogue";

const FLAGS = fc.record({
  preview: fc.constantFrom(true, false, false, false),
  refresh: fc.constantFrom(true, false, false, false, false, false),
  aim: fc.constantFrom("--replace", "--target", "--target --target-dependents", "", "", "", "", ""),
  resource: fc.nat(),
  second: fc.constantFrom(true, false, false),
});

/** Edits come from shuffled decks, so that a long run has each of them. A step that replaces something has none. */
export function drawSteps(edits, seed, length) {
  const options = { seed, numRuns: length, unbiased: true };
  const deck = fc
    .sample(fc.shuffledSubarray(edits, { minLength: edits.length }), { ...options, numRuns: 2 * length })
    .flat();
  return fc.sample(FLAGS, options).map(({ second, ...flags }) => ({
    ...flags,
    edits: deck.splice(0, flags.aim === "--replace" ? 0 : 1 + Number(second)),
  }));
}

/** Throws, with the steps so far, at the first that does harm. */
export async function runSequence(sandbox, steps) {
  await startCertManager(sandbox, "--enable-certificate-owner-ref");
  const { stack, assertIntact } = await deployRunning(sandbox, `{${programOf(FIRST_PLAN)}}`);
  await addMeshedPod(sandbox);
  const up = (plan, ...command) => (stack.write(programOf(plan)), stack.pulumi(...command));
  const assertSameMesh = await watchSettings(sandbox);
  const log = [];
  /** The newest first. After `--target` the stack is between two, and either may be the way back. */
  let applied = [FIRST_PLAN];

  for (const step of steps) {
    const edits = step.edits.filter(({ suits = () => true }) => applied.every(suits));
    const plan = edits.reduce((edited, edit) => edit.apply(edited), applied[0]);
    const flags = await flagsOf(stack, step);
    const { code, output } = await up(plan, "up", "--yes", ...flags);
    log.push({ isRefused: code !== 0, text: `${edits.map(({ name }) => name).join("; ")} [${flags.join(" ")}]` });
    try {
      assert.doesNotMatch(output, /TypeError|unhandled exception/);
      if (code === 0) applied = step.aim.startsWith("--target") ? [plan, ...applied] : [plan];
      else applied = [await wayBack(applied, (old) => up(old, ...UP))];
      await assertIntact();
      await assertSameMesh();
    } catch (cause) {
      const story = log.map(({ isRefused, text }) => `${isRefused ? "refused" : "applied"}: ${text}`).join("\n");
      throw new Error(`A step did harm: ${cause.message}\n${story}\n${output.slice(-3000)}`, { cause });
    }
  }
  return log;
}

async function flagsOf(stack, { preview, refresh, aim, resource }) {
  const flags = [...(preview ? [] : ["--skip-preview"]), ...(refresh ? ["--refresh"] : [])];
  if (!aim) return flags;
  const { resources } = (await stack.exportState()).deployment;
  const urns = resources.flatMap(({ urn, custom }) => (custom ? [urn] : [])).sort();
  const [flag, ...more] = aim.split(" ");
  const urn = urns[resource % urns.length];
  return [...flags, flag, urn, ...more];
}

async function wayBack(plans, up) {
  const outputs = [];
  for (const plan of plans) {
    const { code, output } = await up(plan);
    if (code === 0) return plan;
    outputs.push(output.slice(-3000));
  }
  assert.fail(`the old program no longer works:\n${outputs.join("\n")}`);
}

/** The meshed pod needs the same trust domain, and a release that rises one milestone at a time. */
async function watchSettings({ api }) {
  async function read() {
    const { identityTrustDomain, linkerdVersion } = YAML.parse((await api.get(CONFIG)).data.values);
    return { identityTrustDomain, minor: parseVersion(linkerdVersion).minor };
  }
  let before = await read();
  return async () => {
    const now = await read();
    assert.equal(now.identityTrustDomain, before.identityTrustDomain);
    assert.ok([0, 1].includes(now.minor - before.minor), `the release went from 2.${before.minor} to 2.${now.minor}`);
    before = now;
  };
}
