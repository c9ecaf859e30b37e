import assert from "node:assert/strict";
import * as fs from "node:fs";
import * as os from "node:os";
import * as path from "node:path";
import { ROOT } from "../../sandbox/paths";
import { followLinks } from "../support/links";
import { readPage, tokensOf } from "../support/markdown";

describe("the manual's links", () => {
  it("lead somewhere, and to every page", () => {
    const { dead, pages } = followLinks(ROOT);
    assert.deepEqual(dead, []);
    const unreached = fs.readdirSync(path.join(ROOT, "docs")).filter((page) => !pages.includes(`docs/${page}`));
    assert.deepEqual(unreached, []);
  });

  it("would not if a file or a heading were missing", () => {
    const folder = fs.mkdtempSync(path.join(os.tmpdir(), "links-"));
    fs.writeFileSync(path.join(folder, "README.md"), "[a](a.md#the-mesh-class) [b](b.md) [c](a.md#gone)");
    fs.writeFileSync(path.join(folder, "a.md"), "# The `Mesh` class\n\n| a |\n| - |\n| [up](#lost) |");
    const { dead } = followLinks(folder);
    fs.rmSync(folder, { recursive: true });
    assert.deepEqual(dead, ["README.md: b.md", "README.md: a.md#gone", "a.md: #lost"]);
  });
});

describe("the manual's tables", () => {
  it("have no row that a blank line has cut off", () => {
    const paragraphs = followLinks(ROOT).pages.flatMap((page) => tokensOf(readPage(page), "paragraph"));
    assert.deepEqual(
      paragraphs.map(({ text }) => text).filter((text) => text.startsWith("|")),
      [],
    );
  });
});
