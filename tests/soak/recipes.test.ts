import assert from "node:assert/strict";
import * as fs from "node:fs";
import * as os from "node:os";
import * as path from "node:path";
import { ROOT } from "../../sandbox";
import { execute } from "../../sandbox/toolchain/steps";
import { allSamples, errorsIn, needsOtherSdk } from "../support/doc-samples";

describe("the recipes for Vault and AWS Private CA", () => {
  let cwd;
  before(() => (cwd = fs.mkdtempSync(path.join(os.tmpdir(), "linkerd-recipes-"))));
  after(() => fs.rmSync(cwd, { recursive: true }));

  it("compile against the real SDKs, and would not with a wrong field", async () => {
    fs.writeFileSync(path.join(cwd, "package.json"), "{}");
    await execute("npm", ["install", "--ignore-scripts", "--no-audit", "@pulumi/aws@7", "@pulumi/vault@7"], { cwd });
    const paths = { "@pulumi/*": [ROOT, cwd].map((folder) => path.join(folder, "node_modules/@pulumi/*")) };
    const recipes = allSamples().filter(needsOtherSdk);
    assert.equal(recipes.length, 2);
    const wrong = recipes.map(([file, text]) => [`${file}.wrong.ts`, text.replace(/\w+(?=: request.csrPem)/, "typo")]);
    assert.deepEqual(
      errorsIn([...recipes, ...wrong], { paths }).map(
        (error) => /wrong.ts.*'typo' does not exist/.test(error) || error,
      ),
      [true, true],
    );
  });
});
