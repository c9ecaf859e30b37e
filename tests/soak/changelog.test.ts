import assert from "node:assert/strict";
import * as fs from "node:fs";
import * as path from "node:path";
import * as YAML from "yaml";
import { builtCommit, findCommit } from "../../sandbox/toolchain/releases";
import { repoStack, ROOT, tool, useSandbox } from "../e2e/support";
import { SMALL_CHARTS, withCharts } from "../e2e/support/charts";
import { runWith } from "../e2e/support/checkout";
import { PLUGIN } from "../e2e/support/extensions";
import * as mesh from "../e2e/support/mesh";
import { ADDED, SIGNING } from "../e2e/support/rotation";
import { readPage } from "../support/markdown";

const RELEASE = "8dd40f3";

/** The code spans of the upgrade step whose row starts with these words. */
function stepFor(words) {
  const row = readPage("CHANGELOG.md")
    .split("\n")
    .find((line) => line.startsWith(`| ${words}`));
  assert.ok(row, `The changelog has no step for "${words}".`);
  return row.split("|")[2].match(/(?<=(?:^|[ [])`)[^`]+/g) ?? [];
}

describe(`the changelog's steps, on stacks from ${RELEASE} (needs that commit in Git)`, function () {
  this.bail(true);
  let build, stack;
  before(async function () {
    this.timeout(0);
    build = await builtCommit((await findCommit(RELEASE)) ?? this.skip());
    await tool("helm");
  });
  const sandbox = useSandbox({ realInjector: false });

  async function deployedEarlier(name, ...edits) {
    stack = await repoStack(sandbox(), name);
    runWith(stack, build);
    for (const config of edits) {
      stack.configure(config);
      await stack.up("--skip-preview");
    }
    runWith(stack, ROOT);
  }

  it("take a mesh past a misspelt value, and keep the CNI plugin's repairs off", async () => {
    const misspelt = withCharts(SMALL_CHARTS, { proxy: { defaultInboundPolcy: "all-unauthenticated" } });
    await deployedEarlier("prod", { ...misspelt, extensions: { cni: {} } });
    const uids = await mesh.metadataOf(sandbox(), "uid");

    stepFor("Have a misspelt chart value");
    const [, key] = /Did you mean \S*?(\w+)"?\?/.exec(await mesh.refused(sandbox(), stack));
    const [group, flag] = stepFor("Run the CNI plugin")[1].split(".");
    stack.configure({
      ...withCharts(SMALL_CHARTS, { proxy: { [key]: "all-unauthenticated" } }),
      extensions: { cni: { values: { [group]: { [flag]: false } } } },
    });
    await stack.up();
    assert.deepEqual(await mesh.metadataOf(sandbox(), "uid"), uids);
    assert.equal((await sandbox().api.get(PLUGIN)).spec.template.spec.containers.length, 1);
  });

  it("let destroy remove it", async () => {
    assert.match(await mesh.refused(sandbox(), stack, "destroy", "--yes"), /is-protected-until/);
    stack.configure(YAML.parse(stepFor("Run `pulumi destroy`")[0]));
    await stack.up("--skip-preview");
    await stack.succeed("destroy", "--yes");
    assert.deepEqual(Object.values(await mesh.metadataOf(sandbox(), "uid")).filter(Boolean), []);
  });

  it("give an export its Kustomizations, with the same roots", async () => {
    const exported = { ...withCharts(SMALL_CHARTS), export: { directory: "out" } };
    await deployedEarlier("staging", exported, { trustAnchors: ADDED });
    const { trustAnchorsPem } = await stack.outputs();
    const hasOwn = () => fs.existsSync(path.join(stack.dir, "out/flux/mesh.yaml"));
    assert.match((await stack.up()).output, /has no Flux Kustomizations of its own/);
    assert.ok(!hasOwn());

    stack.configure({ export: { ...exported.export, ...YAML.parse(stepFor("Have an export")[2]) } });
    assert.doesNotMatch((await stack.up()).output, /has no Flux Kustomizations of its own/);
    assert.ok(hasOwn());
    assert.equal((await stack.outputs()).trustAnchorsPem, trustAnchorsPem);
  });

  it("finish the rotation that the export had begun", async () => {
    stepFor("Rotate a root in an export");
    for (const trustAnchors of [SIGNING, { authorities: { next: {} } }]) {
      stack.configure({ trustAnchors });
      const [, step] = /add "(\S+)" to rotation.confirm/.exec((await stack.pulumi("preview")).output);
      stack.configure({ rotation: { confirm: [step] } });
      await stack.up("--skip-preview");
    }
    assert.equal(mesh.certificatesOf((await stack.outputs()).trustAnchorsPem).length, 1);
  });
});
