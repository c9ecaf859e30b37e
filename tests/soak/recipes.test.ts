import assert from "node:assert/strict";
import * as fs from "node:fs";
import { createRequire } from "node:module";
import * as os from "node:os";
import * as path from "node:path";
import { ROOT } from "../../sandbox";
import { execute } from "../../sandbox/toolchain/steps";
import { allSamples, errorsIn, needsOtherSdk } from "../support/doc-samples";
import { blocksOf } from "../support/markdown";
import { runTypeScript } from "../support/manual/programs";

describe("the recipes for Vault and AWS Private CA", () => {
  let cwd;
  before(async () => {
    cwd = fs.mkdtempSync(path.join(os.tmpdir(), "linkerd-recipes-"));
    fs.writeFileSync(path.join(cwd, "package.json"), "{}");
    await execute("npm", ["install", "--ignore-scripts", "--no-audit", "@pulumi/aws@7", "@pulumi/vault@7"], { cwd });
    // The SDKs must share this process's runtime, which has the mocks.
    const runtime = "node_modules/@pulumi/pulumi";
    fs.rmSync(path.join(cwd, runtime), { recursive: true });
    fs.symlinkSync(path.join(ROOT, runtime), path.join(cwd, runtime));
  });
  after(() => fs.rmSync(cwd, { recursive: true }));

  it("compile against the real SDKs, and would not with a wrong field", () => {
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

  for (const name of ["vault", "aws"]) {
    it(`gives the mesh an issuer through the real @pulumi/${name}, under mocks`, async () => {
      const id = `@pulumi/${name}`;
      const recipe = blocksOf("docs/certificates.md").find(({ code }) => code.includes(id));
      const resources = await runTypeScript(recipe, { [id]: createRequire(path.join(cwd, "index.js"))(id) });
      const { inputs } = resources.find(
        ({ type, inputs }) => type.endsWith(":SecretPatch") && inputs.metadata.name === "linkerd-identity-issuer",
      );
      assert.match(Buffer.from(inputs.data["tls.crt"], "base64").toString(), /BEGIN CERTIFICATE/);
    });
  }
});
