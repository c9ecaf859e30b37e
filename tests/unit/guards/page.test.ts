import assert from "node:assert/strict";
import * as fs from "node:fs";
import * as path from "node:path";
import { GUARDS } from "../../../guards";
import { ROOT } from "../../../sandbox/paths";
import { GUARDS_PAGE, renderGuardsPage } from "../../support/reference/guards";

describe("the list of guards", () => {
  it("has the guard of each file", () => {
    const others = ["crd-plan", "declarations", "exceptions", "guard", "index", "verdict"];
    const files = fs.readdirSync(path.join(ROOT, "guards")).map((file) => path.basename(file, ".ts"));
    assert.deepEqual([...GUARDS.map(({ name }) => name), ...others].sort(), files.sort());
  });

  it("is the manual's table, which `npm run docs` writes", async () =>
    assert.equal(fs.readFileSync(GUARDS_PAGE, "utf8"), await renderGuardsPage()));
});
