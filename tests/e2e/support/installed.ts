/** The package as a user installs it, in a project that shares nothing with the checkout. */
import assert from "node:assert/strict";
import * as fs from "node:fs";
import * as path from "node:path";
import { followLinks } from "../../support/links";
import { typeErrors } from "../../support/typecheck";
import { createStack, ROOT, useSandbox } from ".";
import { succeed } from "./checkout";
import { NO_CONTROL_PLANE, PATHS, program, refused } from "./mesh";

const { peerDependencies, devDependencies } = JSON.parse(fs.readFileSync(path.join(ROOT, "package.json"), "utf8"));
const peers = Object.keys(peerDependencies);
export const OLDEST = Object.fromEntries(peers.map((name) => [name, peerDependencies[name].replace("^", "")]));
/** The checkout stays on the last SDK that declares Node 20. */
export const NEWEST = {
  ...Object.fromEntries(peers.map((name) => [name, devDependencies[name]])),
  "@pulumi/pulumi": "3.279.0",
};

/** Files the sandbox's providers under the versions that these SDKs ask for, so that nothing tries to download them. */
function fileProviders(sandbox, versions) {
  for (const name of ["kubernetes", "tls", "random"]) {
    const [from, to] = [devDependencies, versions].map((table) =>
      path.join(sandbox.env.PULUMI_HOME, "plugins", `resource-${name}-v${table[`@pulumi/${name}`]}`),
    );
    if (from !== to) fs.cpSync(from, to, { recursive: true });
  }
}

export function installTests({ title, versions, packs, source }) {
  describe(`the package, installed from ${title}`, () => {
    const sandbox = useSandbox();
    let stack, installed;
    const run = (...command) => succeed(sandbox(), stack.dir, ...command);

    before("install", async () => {
      const dependencies = { ...versions, "@meshwright/linkerd": await source(sandbox()) };
      const files = { "package.json": JSON.stringify({ name: "consumer", main: "index.js", dependencies }) };
      stack = await createStack(sandbox(), { files });
      // Nothing may be found through the links to the checkout.
      for (const link of ["node_modules", "../node_modules"])
        fs.rmSync(path.join(stack.dir, link), { recursive: true });
      fileProviders(sandbox(), versions);
      await run("npm", "install", "--prefer-offline", "--no-audit", "--no-fund");
      installed = path.join(stack.dir, "node_modules/@meshwright/linkerd");
      fs.cpSync(path.join(ROOT, "tests/consumers"), path.join(stack.dir, "test"), { recursive: true });
    });

    it("holds compiled code, the packs, the manual and the licence, and nothing else", () => {
      const files = fs.readdirSync(installed, { recursive: true }).filter((file) => !file.startsWith("node_modules"));
      const shipped =
        /^(LICENSE|(README|CHANGELOG|CONTRIBUTING)\.md|package\.json|(dist|policies|docs|examples)(\/.*)?)$/;
      const stray = /^(?!examples).*(?<!\.d)\.ts$|tsbuildinfo|node_modules|\b(sandbox|tests|stacks)\b/;
      assert.deepEqual(
        files.filter((file) => !shipped.test(file) || stray.test(file)),
        [],
      );
      assert.ok(!fs.existsSync(path.join(installed, "node_modules/@pulumi")), "it has an SDK of its own");
    });

    it("has a README whose links lead somewhere, as do those of the pages behind them", () => {
      const { dead, pages } = followLinks(installed);
      assert.deepEqual(dead, []);
      assert.ok(pages.includes("docs/tutorial.md") && pages.includes("examples/vault/README.md"), pages.join());
    });

    it("gives an ES module the same named exports as CommonJS", async () => {
      const script = `
        import assert from "node:assert/strict";
        import { createRequire } from "node:module";
        for (const entry of ["@meshwright/linkerd", "@meshwright/linkerd/testing"]) {
          const named = await import(entry);
          for (const [name, value] of Object.entries(createRequire(import.meta.url)(entry))) {
            assert.equal(named[name], value, name);
            console.log(name);
          }
        }`;
      const names = (await run("node", "--input-type=module", "--eval", script)).split("\n");
      assert.ok(names.includes("Mesh") && names.includes("linkerdMocks"), names.join());
    });

    it("compiles and passes the consumers' examples", async () => {
      const examples = fs.readdirSync(path.join(stack.dir, "test")).map((file) => path.join(stack.dir, "test", file));
      // Pulumi's own templates still use the old resolution, which ignores `exports`.
      const compilerOptions = versions === OLDEST ? { module: "commonjs", moduleResolution: "node10" } : {};
      assert.deepEqual(typeErrors(examples, { ours: installed, compilerOptions }), []);

      const [mocha, tsNode] = ["mocha/bin/mocha.js", "ts-node/register/transpile-only"].map((id) =>
        require.resolve(id),
      );
      fs.writeFileSync(path.join(stack.dir, "tsconfig.json"), '{"compilerOptions":{"module":"node16"}}');
      assert.match(
        await run("node", mocha, "-r", tsNode, "--reporter=spec", "--timeout=120000", "--fail-zero", ...examples),
        /passing/,
      );
    });

    it("deploys a Mesh, and blocks a bad stack, with the packs in node_modules", async () => {
      const flags = packs.flatMap((pack) => ["--policy-pack", `node_modules/@meshwright/linkerd/policies/${pack}`]);
      const mesh = `new linkerd.Mesh("mesh", ${JSON.stringify({ ...NO_CONTROL_PLANE, highAvailability: true })});`;
      stack.write(program(mesh));
      await stack.up("--skip-preview", ...flags);
      assert.equal((await sandbox().api.get(PATHS.injector)).webhooks[0].failurePolicy, "Fail");
      await sandbox().webhooks.addServices("linkerd");
      assert.ok((await sandbox().admit("default")).injected);
      const status = await sandbox().run("npx", ["--no", "meshwright", "status"], { cwd: stack.dir });
      assert.match(status.stdout, /issuer .*No control plane runs/s, status.output);

      stack.write(program(`${mesh} new k8s.core.v1.Namespace("system", { metadata: { name: "kube-system" } });`));
      assert.match(await refused(sandbox(), stack, "up", "--yes", ...flags), /mandatory.*system-namespace-not-owned/);
    });
  });
}
