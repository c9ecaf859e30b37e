import assert from "node:assert/strict";
import * as fs from "node:fs";
import * as path from "node:path";
import * as YAML from "yaml";
import { createStack, tool, useSandbox } from "../e2e/support";
import { commitCheckout, OUTSIDE_NPM } from "../e2e/support/checkout";
import { NO_CONTROL_PLANE, PATHS } from "../e2e/support/mesh";
import { serveRepository } from "../support/git-server";

describe("the package, added to a YAML program by its git URL", () => {
  const sandbox = useSandbox();
  let server;
  before(async function () {
    await tool("pulumi-language-yaml");
    server = await serveRepository(sandbox(), await commitCheckout(sandbox())).catch((error) => {
      if (error.code === "EACCES") this.skip();
      throw error;
    });
    Object.assign(sandbox().env, OUTSIDE_NPM, { SSL_CERT_FILE: server.caFile });
  });
  after(() => server?.close());

  it("is cloned and built by Pulumi, and deploys a Mesh", async () => {
    const stack = await createStack(sandbox(), { files: { "Pulumi.yaml": "name: test\nruntime: yaml\n" } });
    await stack.succeed("package", "add", server.url);

    const file = path.join(stack.dir, "Pulumi.yaml");
    const resources = { mesh: { type: "linkerd:Mesh", properties: { ...NO_CONTROL_PLANE, highAvailability: true } } };
    fs.appendFileSync(file, YAML.stringify({ resources }));
    await stack.up();
    assert.equal((await sandbox().api.get(PATHS.injector)).webhooks[0].failurePolicy, "Fail");
    await stack.preview("--expect-no-changes");
  });
});
