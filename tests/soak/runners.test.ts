import assert from "node:assert/strict";
import * as fs from "node:fs";
import * as os from "node:os";
import * as path from "node:path";
import { ROOT } from "../../sandbox";
import { execute } from "../../sandbox/toolchain/steps";

const IMPORTS = {
  pulumi: "@pulumi/pulumi",
  linkerd: "@meshwright/linkerd",
  testing: "@meshwright/linkerd/testing",
  assert: "node:assert",
};
const header = (line) =>
  Object.entries(IMPORTS)
    .map(([name, id]) => line(name, id))
    .join("\n");
const COMMON_JS = header((name, id) => `const ${name} = require("${id}");`);
const ES_MODULE = `import { it } from "vitest";\n${header((name, id) => `import * as ${name} from "${id}";`)}`;

const TESTS = `
  async function run(args) {
    const mocks = testing.linkerdMocks();
    await pulumi.runtime.setMocks(mocks);
    new linkerd.Mesh("mesh", args);
    await mocks.settled();
    return mocks.resources;
  }
  it("is refused a bad PEM", async () => {
    const own = { certPem: pulumi.output("x"), privateKeyPem: pulumi.secret("y") };
    await assert.rejects(run({ trustAnchors: { authorities: { own } } }), /authorities.own.certPem/);
  });
  it("fails closed", async () => {
    const resources = await run({ highAvailability: pulumi.output(true), controlPlane: { values: { a: [Promise.resolve(1)] } } });
    const injector = resources.find(({ type }) => type.endsWith(":MutatingWebhookConfiguration"));
    assert.strictEqual(injector.inputs.webhooks[0].failurePolicy, "Fail");
  });`;

const RUNNERS = [
  ["mocha@12", "mesh.test.js", COMMON_JS, ["mocha", "mesh.test.js"]],
  ["jest@29", "mesh.test.js", COMMON_JS, ["jest"]],
  ["jest@30", "mesh.test.js", COMMON_JS, ["jest"]],
  ["vitest@3", "mesh.test.mjs", ES_MODULE, ["vitest", "run"]],
];

describe("a user's unit tests, with the package from its tarball and no configuration", () => {
  let folder, tarball;
  before(async () => {
    folder = fs.mkdtempSync(path.join(os.tmpdir(), "linkerd-runners-"));
    const name = await execute("npm", ["pack", "--ignore-scripts", "--silent", "--pack-destination", folder], {
      cwd: ROOT,
    });
    tarball = path.join(folder, name.trim());
  });
  after(() => fs.rmSync(folder, { recursive: true }));

  for (const [runner, file, imports, command] of RUNNERS) {
    it(`pass under ${runner}`, async () => {
      const cwd = fs.mkdtempSync(path.join(folder, "project-"));
      fs.writeFileSync(path.join(cwd, "package.json"), "{}");
      fs.writeFileSync(path.join(cwd, file), imports + TESTS);
      await execute("npm", ["install", "--ignore-scripts", "--prefer-offline", "--no-audit", tarball, runner], { cwd });
      const output = await execute("sh", ["-c", `node_modules/.bin/${command.join(" ")} 2>&1`], {
        cwd,
        env: { NO_COLOR: "1" },
      });
      assert.match(output, /2 pass(ed|ing)/);
    });
  }
});
