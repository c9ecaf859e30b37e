import assert from "node:assert/strict";
import * as fs from "node:fs";
import * as path from "node:path";
import { ROOT } from "../../sandbox/paths";

const SOURCE_FOLDERS = ["cli", "cluster", "components", "core", "guards", "policies", "stacks", "testing"];

/** The product's code without its comments, which a user never sees. */
function readSource() {
  return SOURCE_FOLDERS.flatMap((folder) =>
    fs
      .readdirSync(path.join(ROOT, folder), { recursive: true })
      .filter((file) => file.endsWith(".ts") && !file.endsWith(".d.ts"))
      .map((file) =>
        fs.readFileSync(path.join(ROOT, folder, file), "utf8").replace(/^ *(\/\*\*[^]*?\*\/|\/\/.*)/gm, ""),
      ),
  ).join("\n");
}

/** The code spans in the first column of each table of our messages. A table of others' starts with `From`. */
function fragmentsOf(page) {
  const rows = page.match(/^(\|.*\n)+/gm).flatMap((table) => {
    const [head, , ...cells] = table.match(/(?<=^\|)[^|]*/gm).map((cell) => cell.trim());
    assert.match(head, /^(Message|From)$/);
    return head === "Message" ? cells : [];
  });
  return rows.flatMap((cell) => {
    assert.match(cell, /`/, `This row quotes no message: ${cell}`);
    return [...cell.matchAll(/`([^`]+)`/g)].map(([, fragment]) => fragment);
  });
}

describe("docs/troubleshooting.md", () => {
  const page = fs.readFileSync(path.join(ROOT, "docs/troubleshooting.md"), "utf8");
  let source;
  before(() => (source = readSource()));
  const stale = (text) => fragmentsOf(text).filter((fragment) => !source.includes(fragment));

  it("quotes only messages that the source has", () => assert.deepEqual(stale(page), []));

  it("would not if one were reworded", () => {
    assert.deepEqual(stale(page.replace("`cannot sign yet`", "`may not sign so soon`")), ["may not sign so soon"]);
  });
});
