import assert from "node:assert/strict";
import * as path from "node:path";
import { openWorkspace } from "../../sandbox/workspace";
import { createStack, ensureToolchain, ROOT } from "./support";

describe("reading the state", () => {
  let workspace, stack;
  before(async function () {
    this.timeout(0);
    workspace = openWorkspace(await ensureToolchain());
  });
  before(async () => {
    stack = await createStack(workspace, {
      // The SDK cannot read back a resource among the outputs, nor an asset whose text the engine has dropped.
      program: `const pulumi = require("@pulumi/pulumi");
        const c = new pulumi.ComponentResource("a:b:C", "c");
        Object.assign(exports, { c, asset: new pulumi.asset.StringAsset(""), key: pulumi.secret("text") });`,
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
      module.exports = () => require(${JSON.stringify(path.join(ROOT, "dist/components/run/state"))})
        .readState()
        .then((all) => console.log("read", all.map(({ name }) => name).sort().join(), all.flatMap(({ outputs, secrets }) => secrets.map((name) => outputs[name])).join(), "after", failed))
        .catch((error) => console.log("unread:", error.message))
        .finally(finishSaving);`);
    return (await stack.preview()).output;
  }

  it("waits for the engine's save to end, and takes any outputs", async () => {
    assert.match(await readAfter(3), RegExp(`read c,test-${stack.name} text after 3$`, "m"));
  });

  it("gives the engine's error if it never does", async () => {
    assert.match(await readAfter(Infinity), /unread: .*failed to load checkpoint: EOF/);
  });
});
