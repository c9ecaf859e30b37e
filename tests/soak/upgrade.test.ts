import assert from "node:assert/strict";
import * as fs from "node:fs";
import * as path from "node:path";
import { PACKS, repoStack, ROOT, useSandbox } from "../e2e/support";
import { SMALL_CHARTS, withCharts } from "../e2e/support/charts";
import { succeed } from "../e2e/support/checkout";
import { metadataOf, plannedChanges } from "../e2e/support/mesh";

const STATE_FORMAT_1 = "f680f3f";
const release = process.env.UPGRADE_FROM || STATE_FORMAT_1;

describe(`a stack that was deployed from the commit ${release}`, () => {
  const sandbox = useSandbox();

  async function buildRelease() {
    const folder = path.join(sandbox().dir, "release");
    await succeed(sandbox(), ROOT, "git", "clone", "--quiet", "--no-checkout", ROOT, folder);
    await succeed(sandbox(), folder, "git", "checkout", "--quiet", release);
    await succeed(
      sandbox(),
      folder,
      "npm",
      "ci",
      "--ignore-scripts",
      "--include=dev",
      "--prefer-offline",
      "--no-audit",
    );
    await succeed(sandbox(), folder, "npm", "run", "build");
    return folder;
  }

  function runWith(stack, checkout) {
    for (const name of ["dist", "node_modules"])
      fs.rmSync(path.join(stack.dir, name), { recursive: true, force: true });
    fs.cpSync(path.join(checkout, "dist"), path.join(stack.dir, "dist"), { recursive: true });
    fs.symlinkSync(path.join(checkout, "node_modules"), path.join(stack.dir, "node_modules"));
  }

  it("updates with nothing replaced or lost, and the same certificates", async () => {
    const stack = await repoStack(sandbox(), "dev", { ...withCharts(SMALL_CHARTS), highAvailability: true });
    runWith(stack, await buildRelease());
    await stack.up("--skip-preview");
    const lasting = async () => {
      const { trustAnchorsPem, webhookCaBundlePem, expiries } = await stack.outputs();
      return { trustAnchorsPem, webhookCaBundlePem, expiries, uids: await metadataOf(sandbox(), "uid") };
    };
    const before = await lasting();

    runWith(stack, ROOT);
    assert.deepEqual(
      (await plannedChanges(stack)).filter((change) => !/^(create|update) /.test(change)),
      [],
    );
    await stack.up("--skip-preview", ...PACKS);
    assert.deepEqual(await lasting(), before);
    await stack.preview("--expect-no-changes");
  });
});
