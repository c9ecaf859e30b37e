import assert from "node:assert/strict";
import { useSandbox } from "../e2e/support";
import * as mesh from "../e2e/support/mesh";
import { benchFor } from "../support/connections/bench";
import { FORMS } from "../support/connections/forms";

describe("a Mesh deploys wherever the provider deploys a ConfigMap", () => {
  const sandbox = useSandbox();
  let bench;
  beforeEach(async () => (bench = await benchFor(sandbox())));
  afterEach(() => bench.servers.close());

  for (const [index, [title, make]] of Object.entries(FORMS).entries()) {
    it(title, async () => {
      const { settings, env, refused, throughKubectl } = await make(bench);
      const control = `const provider = new k8s.Provider("cluster", ${JSON.stringify(settings)});
        new k8s.core.v1.ConfigMap("control", { metadata: { namespace: "default" } }, { provider });`;
      const stack = await mesh.programStack(sandbox(), control);
      stack.env = { ...env, ...(!throughKubectl && { PATH: bench.withoutKubectl() }) };
      const plain = await stack.pulumi("up", "--yes", "--skip-preview");
      assert.equal(plain.code === 0, !refused, plain.output);

      // With no cluster-wide objects, the meshes fit side by side.
      const args = { namespace: `mesh-${index}`, webhooks: { enabled: false }, ...mesh.NO_CONTROL_PLANE };
      const alone = refused ? control.split("\n")[0] : control;
      stack.write(mesh.program(`${alone} new linkerd.Mesh("mesh", ${JSON.stringify(args)}, { provider });`));
      const { code, output } = await stack.pulumi("up", "--yes", "--skip-preview");
      if (refused) return assert.match(output, refused);
      assert.equal(code, 0, output);
      assert.ok(await sandbox().api.get(`/api/v1/namespaces/mesh-${index}/secrets/linkerd-identity-issuer`));
    });
  }
});
