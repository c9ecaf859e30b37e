/** Seeded sequences of edits and flags on a running mesh, each step judged by what the mesh's users would notice. */
import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";
import fc from "fast-check";
import * as YAML from "yaml";
import { parseVersion } from "../../../core/linkerd/version";
import { eventually } from "../../../sandbox";
import { startCertManager } from "../../e2e/support/issuers";
import { addMeshedPod, CONFIG, deployRunning, UP } from "../../e2e/support/running";
import { FIRST_PLAN, programOf } from "./catalogue";
import { MISHAPS } from "./mishaps";

const FLAGS = fc.record({
  preview: fc.constantFrom(true, false, false, false),
  refresh: fc.constantFrom(true, false, false, false, false, false),
  aim: fc.constantFrom("--replace", "--target", "--target --target-dependents", "--exclude", ...Array(6).fill("")),
  continues: fc.constantFrom(true, false, false, false),
  mishap: fc.constantFrom(...Object.keys(MISHAPS), ...Array(15).fill("")),
  resource: fc.nat(),
  second: fc.constantFrom(true, false, false),
});

/** Edits come from shuffled decks, so that a long run has each of them. A step that replaces or deletes has none. */
export function drawSteps(edits, seed, length) {
  const options = { seed, numRuns: length, unbiased: true };
  const deck = fc
    .sample(fc.shuffledSubarray(edits, { minLength: edits.length }), { ...options, numRuns: 2 * length })
    .flat();
  return fc.sample(FLAGS, options).map(({ second, ...flags }) => ({
    ...flags,
    edits: deck.splice(0, flags.aim === "--replace" || MISHAPS[flags.mishap]?.needsProtection ? 0 : 1 + Number(second)),
  }));
}

/** Throws, with the steps so far, at the first that does harm. `prelude` goes before each program. */
export async function runSequence(sandbox, steps, prelude = "") {
  await startCertManager(sandbox, "--enable-certificate-owner-ref");
  const { stack, assertIntact } = await deployRunning(sandbox, `{${prelude}${programOf(FIRST_PLAN)}}`);
  await addMeshedPod(sandbox);
  const up = (program, ...command) => (stack.write(prelude + program), stack.pulumi(...command));
  const urnsNow = async () =>
    ((await stack.exportState()).deployment.resources ?? []).flatMap(({ urn, custom }) => (custom ? [urn] : [])).sort();
  const assertSameMesh = await watchSettings(sandbox);
  const log = [];
  /** The newest first. After `--target` the stack is between two, and either may be the way back. */
  let applied = [FIRST_PLAN];
  let urns = await urnsNow();

  for (const step of steps) {
    const isProtected = applied.every(({ deletionProtection }) => deletionProtection !== false);
    const mishap = !isProtected && MISHAPS[step.mishap]?.needsProtection ? undefined : MISHAPS[step.mishap];
    const edits = step.edits.filter(({ suits = () => true }) => applied.every(suits));
    const edited = edits.reduce((plan, edit) => edit.apply(plan), applied[0]);
    const urn = urns[step.resource % urns.length];
    const [flag, ...more] = step.aim.split(" ");
    const setting = { sandbox, up, urn, resource: step.resource, plan: edited, last: applied[0] };
    const {
      plan = edited,
      program = programOf(plan),
      command = ["up", ...(flag ? [flag, urn, ...more] : [])],
      check = undefined,
    } = (await mishap?.prepare(setting)) ?? {};

    const wasAdmitting = (await sandbox.admit("apps")).allowed;
    const args = [...command, "--yes", ...flagsOf(step)];
    const { code, output } = await up(program, ...args);
    const what = [...(mishap ? [step.mishap] : []), ...edits.map(({ name }) => name)];
    log.push({ isRefused: code !== 0, mishap: mishap && step.mishap, text: `${what.join("; ")} [${args.join(" ")}]` });
    try {
      assert.doesNotMatch(output, /TypeError|unhandled exception/);
      // The API server takes a moment to load a new configuration.
      await sleep(200);
      if (wasAdmitting)
        await eventually(async () => assert.ok((await sandbox.admit("apps")).allowed, "pods are refused"), 5000);
      await check?.(code);
      mishap?.repair?.(sandbox);
      urns = await urnsNow();
      for (const key of ["anchors-initial-key", "authorities-initial-key"])
        assert.ok(
          urns.some((one) => one.endsWith(key)),
          `the state has lost ${key}`,
        );

      const isPartial = /^--(target|exclude)/.test(step.aim);
      if (code === 0) applied = isPartial ? [plan, ...applied] : [plan];
      // A failure may come after the changes, and a mishap may have kept them from being complete.
      if (code !== 0 || mishap) {
        const plans =
          code !== 0 && /although every change was made|is missing from/.test(output) ? [...applied, plan] : applied;
        applied = [await wayBack(plans, (old) => up(programOf(old), ...UP, ...(mishap?.repairFlags ?? [])))];
        urns = await urnsNow();
      }
      await assertIntact();
      await assertSameMesh();
    } catch (cause) {
      const story = log.map(({ isRefused, text }) => `${isRefused ? "refused" : "applied"}: ${text}`).join("\n");
      throw new Error(`A step did harm: ${cause.message}\n${story}\n${output.slice(-3000)}`, { cause });
    }
  }
  return log;
}

function flagsOf({ preview, refresh, continues }) {
  return Object.entries({ "--skip-preview": !preview, "--refresh": refresh, "--continue-on-error": continues }).flatMap(
    ([flag, isOn]) => (isOn ? [flag] : []),
  );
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
