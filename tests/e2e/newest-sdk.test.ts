import assert from "node:assert/strict";
import { NEWEST_SDK } from "../../sandbox/toolchain/sdk";
import { useSandbox } from "./support";
import * as mesh from "./support/mesh";

describe(`a program on the newest SDK, ${NEWEST_SDK}`, () => {
  const sandbox = useSandbox();

  it("deploys a mesh, and then has no change left", async () => {
    const stack = await mesh.programStack(
      sandbox(),
      `new linkerd.Mesh("mesh", ${JSON.stringify(mesh.NO_CONTROL_PLANE)});
       const copies = Object.keys(require.cache).filter((file) => file.endsWith("/@pulumi/pulumi/index.js"));
       exports.versions = copies.map((file) => require(file.replace(/index.js$/, "package.json")).version);`,
      { sdk: "newest" },
    );
    await stack.up("--skip-preview");
    assert.deepEqual(await stack.outputs(), { versions: [NEWEST_SDK] });
    assert.ok((await mesh.secretData(sandbox(), mesh.PATHS.issuer))["tls.key"]);
    assert.deepEqual(await mesh.plannedChanges(stack), []);
  });
});
