import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import * as fs from "node:fs";
import * as os from "node:os";
import * as path from "node:path";
import { ESLint } from "eslint";
import { ROOT } from "../../sandbox/paths";

describe("the linter", () => {
  const eslint = new ESLint({ cwd: ROOT });
  for (const [filePath, module, allowed] of [
    ["core/pki/a.ts", "../linkerd/names", true],
    ["core/pki/a.ts", "../../cluster/live", false],
    ["core/pki/a.ts", "node:fs/promises", false],
    ["cluster/a.ts", "@pulumi/pulumi", false],
    ["cluster/a.ts", "../components/mesh", false],
    ["cluster/a.ts", "../guards", false],
    ["guards/a.ts", "../core/problems", true],
    ["guards/a.ts", "../cluster/live", true],
    ["guards/a.ts", "@pulumi/pulumi", false],
    ["guards/a.ts", "../components/mesh", false],
    ["cli/a.ts", "../guards", true],
    ["stacks/a.ts", "../guards", true],
    ["policies/a.ts", "../guards", false],
    ["components/a.ts", "../guards", true],
    ["components/a.ts", "../cluster/live", true],
    ["policies/rules/a.ts", "../../components/mesh", false],
    ["stacks/a.ts", "../examples/eks", false],
    ["examples/eks/a.ts", "@meshwright/linkerd", true],
    ["examples/eks/a.ts", "@meshwright/linkerd/testing", true],
    ["examples/eks/a.ts", "./kubeconfig", true],
    ["examples/eks/a.ts", "@meshwright/linkerd/dist/core/problems", false],
    ["examples/eks/a.ts", "../..", false],
    ["examples/eks/a.js", "../fleet/trust", false],
  ]) {
    it(`${allowed ? "lets" : "does not let"} ${filePath} import ${module}`, async () => {
      const [{ messages }] = await eslint.lintText(`export * from "${module}";`, { filePath });
      assert.deepEqual(
        messages.map(({ ruleId }) => ruleId),
        allowed ? [] : ["no-restricted-imports"],
      );
    });
  }

  it("refuses an import cycle, even one of types", () => {
    const cwd = fs.mkdtempSync(path.join(os.tmpdir(), "cycle-"));
    const { scripts } = JSON.parse(fs.readFileSync(path.join(ROOT, "package.json"), "utf8"));
    const env = { ...process.env, PATH: `${path.join(ROOT, "node_modules/.bin")}:${process.env.PATH}` };
    const statusWith = (b) => {
      fs.writeFileSync(path.join(cwd, "guards/b.ts"), b);
      return spawnSync(scripts["lint:cycles"], { cwd, env, shell: true }).status;
    };
    try {
      fs.mkdirSync(path.join(cwd, "guards"));
      fs.writeFileSync(path.join(cwd, "guards/a.ts"), 'import "./b";');
      assert.deepEqual([statusWith("export {};"), statusWith('import type {} from "./a";')], [0, 1]);
    } finally {
      fs.rmSync(cwd, { recursive: true });
    }
  });
});
