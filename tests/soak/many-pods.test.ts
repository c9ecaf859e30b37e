import assert from "node:assert/strict";
import { repoStack, useSandbox } from "../e2e/support";
import * as mesh from "../e2e/support/mesh";
import { ADDED, apply, SIGNING } from "../e2e/support/rotation";

const PODS = "/api/v1/namespaces/apps/pods";
const COUNT = 10_000;
const WRITERS = 8;

describe(`a rotation with ${COUNT} meshed pods`, function () {
  this.timeout(0);
  const sandbox = useSandbox();

  it("finds the one that is behind on the last page, and goes on once it has gone", async () => {
    const { api } = sandbox();
    const stack = await repoStack(sandbox(), "prod", { ...mesh.NO_CONTROL_PLANE, propagationSeconds: 0 });
    await stack.up("--skip-preview");
    const before = (await stack.outputs()).trustAnchorsPem;
    await apply(stack, { trustAnchors: ADDED });
    const current = (await stack.outputs()).trustAnchorsPem;

    await sandbox().createNamespace("apps", { [mesh.EXEMPTION_LABEL]: "disabled" });
    const create = (name, value) =>
      api.create(PODS, {
        metadata: { name },
        spec: {
          schedulerName: "none",
          containers: [{ name: "app", image: "app" }],
          initContainers: [
            { name: "linkerd-proxy", image: "proxy", env: [{ name: "LINKERD2_PROXY_IDENTITY_TRUST_ANCHORS", value }] },
          ],
        },
      });
    let made = 1;
    const writer = async () => {
      while (made < COUNT) await create(`pod-${made++}`, current);
    };
    await Promise.all([create("zz-behind", before), ...Array.from({ length: WRITERS }, writer)]);

    stack.configure({ trustAnchors: SIGNING });
    assert.match(
      await mesh.refused(sandbox(), stack),
      /not trusted by 1 pod\.[^]*kubectl -n apps delete pod\/zz-behind/,
    );
    await api.delete(`${PODS}/zz-behind`);
    await stack.up("--skip-preview");
    assert.match((await stack.outputs()).nextStep, /Step 2 of 3 is done/);
  });
});
