import assert from "node:assert/strict";
import * as fs from "node:fs";
import * as path from "node:path";
import { ROOT } from "../../sandbox/paths";
import { typeErrors } from "../support/typecheck";

/** The names that a sample may use without declaring them; docs/library.md lists them. Its own declarations win. */
const PREAMBLE = `
  import * as pulumiModule from "@pulumi/pulumi";
  import * as k8sModule from "@pulumi/kubernetes";
  import * as linkerdModule from "@meshwright/linkerd";
  declare global {
    export import pulumi = pulumiModule;
    export import k8s = k8sModule;
    export import linkerd = linkerdModule;
    const provider: k8sModule.Provider;
    const config: pulumiModule.Config;
    const mesh: linkerdModule.Mesh;
  }`;

/** Each sample as a module. Blank lines come before it, so that an error names the page's own line. */
function samplesOf(page, text = fs.readFileSync(path.join(ROOT, page), "utf8")) {
  return [...text.matchAll(/^ *```(?:ts|typescript)\n([^]*?)^ *```$/gm)].map((match, index) => {
    const padding = "\n".repeat(text.slice(0, match.index).split("\n").length);
    // The sandbox's samples import its helpers as an e2e test would.
    return [
      path.join(ROOT, "tests/e2e", `${path.basename(page)}.${index + 1}.ts`),
      `${padding}${match[1]}\nexport {};`,
    ];
  });
}

describe("the TypeScript samples in the docs", () => {
  const WRONG = 'Text.\n\n```ts\nnew linkerd.Mesh("mesh", { highAvailability: "yes" }, { provider });\n```\n';
  let samples, errors;
  before(() => {
    const pages = [".", "docs"].flatMap((folder) =>
      fs
        .readdirSync(path.join(ROOT, folder))
        .flatMap((file) => (file.endsWith(".md") ? [path.join(folder, file)] : [])),
    );
    samples = pages.flatMap((page) => samplesOf(page));
    const preamble = [path.join(ROOT, "preamble.ts"), PREAMBLE];
    const virtual = Object.fromEntries([preamble, ...samples, ...samplesOf("wrong.md", WRONG)]);
    errors = typeErrors(Object.keys(virtual), { virtual, ours: path.join(ROOT, "dist") });
  });

  it("compile against the built package", () => {
    assert.ok(samples.length > 0);
    assert.deepEqual(
      errors.filter((error) => !error.includes("wrong.md")),
      [],
    );
  });

  it("would not if one were wrong", () => {
    assert.match(errors.join("\n"), /wrong\.md\.1\.ts\(4,\d+\).*'string' is not assignable/);
  });
});
