import assert from "node:assert/strict";
import * as fs from "node:fs";
import * as path from "node:path";
import { useSandbox } from "./support";
import { SMALL_CHARTS } from "./support/charts";
import * as mesh from "./support/mesh";
import { UP } from "./support/running";

const IDENTITY = "/apis/apps/v1/namespaces/linkerd/deployments/linkerd-identity";
const json = JSON.stringify;

describe("a run", () => {
  const sandbox = useSandbox({ realInjector: false });
  let stack;
  const write = (args, more = "") =>
    stack.write(
      mesh.program(`
        const mesh = new linkerd.Mesh("mesh", ${json({ rotation: { automatic: true }, controlPlane: { enabled: false }, ...args })});
        Object.assign(exports, { rotation: mesh.rotation, bundle: mesh.webhookCaBundlePem, anchors: mesh.trustAnchorsPem });
        ${more}`),
    );
  const ROTATING = { authorities: { initial: { retire: true }, next: {} }, signer: "next" };
  const EXPORT = `new linkerd.FluxExport("export", { directory: "flux", manifests: [] });`;
  const REFUSED = { exemptNamespaces: ["missing"] };

  before(async () => {
    stack = await mesh.programStack(sandbox(), "");
    write({});
    await stack.succeed(...UP);
  });

  it("that leaves out a step of a rotation keeps the outputs true", async () => {
    const before = await stack.outputs();
    write({ webhookAuthorities: ROTATING });
    await stack.succeed(...UP, "--exclude", "**WebhookConfiguration::**");
    assert.deepEqual(await stack.outputs(), before);

    write({ webhookAuthorities: ROTATING, trustAnchors: ROTATING });
    const { code, output } = await stack.pulumi(...UP, "--exclude", "**WebhookConfiguration::**");
    assert.match(output, /mesh-webhooks-\S+: has not changed, although mesh-identity-\S+ has/);
    assert.notEqual(code, 0);
    await stack.succeed(...UP);
    assert.equal((await stack.outputs()).rotation.webhookAuthorities.done, false);
  });

  it("is refused under a --target that leaves the mesh out", async () => {
    write(REFUSED);
    assert.match(
      await mesh.refused(sandbox(), stack, ...UP, "--target", "**::other"),
      /Namespace missing: does not exist/,
    );
  });

  it("of refresh or destroy is no update: it is not refused, and writes nothing", async () => {
    const before = await stack.outputs();
    const rotating = { webhookAuthorities: ROTATING, trustAnchors: ROTATING };
    write({ ...rotating, ...REFUSED }, EXPORT);
    const { output } = await stack.succeed("refresh", "--yes", "--skip-preview", "--run-program");
    assert.match(output, /An update would be refused[^]*Namespace missing: does not exist/);
    assert.deepEqual(await stack.outputs(), before);
    await stack.destroy("--run-program");
    assert.equal(await sandbox().api.get(mesh.PATHS.namespace), undefined);
    assert.ok(!fs.existsSync(path.join(stack.dir, "flux")));
  });

  it("of an inline program goes by its own state, and deletes nothing once it is refused", async () => {
    stack.write(
      mesh.program(`
      const { LocalWorkspace } = require("@pulumi/pulumi/automation");
      let controlPlane = ${json({ charts: SMALL_CHARTS.charts })};
      const program = async () => {
        const dependsOn = new linkerd.Mesh("mesh", { controlPlane });
        new linkerd.Overlay("apps", {}, { dependsOn });
      };
      LocalWorkspace.createStack({ projectName: "inline", stackName: "inline", program }).then(async (stack) => {
        await stack.up();
        controlPlane = { enabled: false };
        await stack.up({ continueOnError: true }).catch((error) => console.log(error.message));
      });`),
    );
    const { output } = await sandbox().run(process.execPath, ["index.js"], { cwd: stack.dir });
    assert.match(output, /controlPlane.enabled: this change would delete Deployment/);
    assert.ok(await sandbox().api.get(IDENTITY));
  });
});
