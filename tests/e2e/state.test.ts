import assert from "node:assert/strict";
import * as path from "node:path";
import { openWorkspace } from "../../sandbox/workspace";
import { createStack, ensureToolchain, ROOT } from "./support";

describe("reading the state while the engine saves it to a folder", () => {
  let workspace, stack;
  before(async function () {
    this.timeout(0);
    workspace = openWorkspace(await ensureToolchain());
  });
  before(async () => {
    stack = await createStack(workspace, {
      program: `new (require("@pulumi/pulumi").ComponentResource)("a:b:C", "c")`,
    });
    await stack.up("--skip-preview");
  });
  after(() => workspace?.stop());

  /** A preview that finds the state as it is in the middle of a save, until that many reads have failed. */
  async function readAfter(failures) {
    const attributes = path.join(workspace.dir, "state/.pulumi/stacks", stack.project, `${stack.name}.json.attrs`);
    stack.write(`
      const fs = require("node:fs");
      const file = ${JSON.stringify(attributes)};
      const saved = fs.readFileSync(file);
      const finishSaving = () => fs.writeFileSync(file, saved);
      const monitor = require("@pulumi/pulumi").runtime.getMonitor();
      const invoke = monitor.invoke.bind(monitor);
      let failed = 0;
      monitor.invoke = (request, done) => invoke(request, (error, answer) => {
        if (error && ++failed === ${failures}) finishSaving();
        done(error, answer);
      });
      fs.truncateSync(file);
      module.exports = () => require(${JSON.stringify(path.join(ROOT, "dist/components/scope/state"))})
        .recordedResources()
        .then((all) => console.log("read", all.map(({ name }) => name).sort().join(), "after", failed))
        .catch((error) => console.log("unread:", error.message))
        .finally(finishSaving);`);
    return (await stack.preview()).output;
  }

  it("waits for the save to end", async () => {
    assert.match(await readAfter(3), RegExp(`read c,test-${stack.name} after 3$`, "m"));
  });

  it("gives the engine's error if it never does", async () => {
    assert.match(await readAfter(Infinity), /unread: .*failed to load checkpoint: EOF/);
  });
});
