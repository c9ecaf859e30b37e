import * as assert from "node:assert/strict";
import { PACKS, repoStack, useSandbox } from "../e2e/support";
import { REAL_CHARTS, withCharts } from "../e2e/support/charts";
import { NO_CONTROL_PLANE } from "../e2e/support/mesh";
import { assertBlocked, assertPasses, configuredPack, judged, packArgs } from "../e2e/support/policies";

describe("the policy packs on this project's stacks", () => {
  const sandbox = useSandbox({ realInjector: false });

  // One `up` shows a pack the first preview, each resource before it is applied, and the deployed stack.
  for (const name of ["dev", "staging", "prod"]) {
    it(`passes ${name} on its first preview and through its first update, with nothing unchecked`, async () => {
      const stack = await repoStack(sandbox(), name, NO_CONTROL_PLANE);
      const packs = name === "prod" ? PACKS : configuredPack(stack, { all: "mandatory" });
      await assertPasses(stack, "up", "--yes", ...packs);
      if (name === "prod") await assertPasses(stack, "preview", "--expect-no-changes", ...packArgs());
      await stack.destroy("--skip-preview");
    });
  }

  it("blocks deleting the exemption from a deployed HA stack on 2.14, with or without a preview", async () => {
    const stack = await repoStack(sandbox(), "prod", { ...NO_CONTROL_PLANE, linkerdVersion: "2.14" });
    await assertPasses(stack, "up", "--yes", "--skip-preview", ...packArgs());
    stack.configure({ exemptNamespaces: [] });
    const { output } = await assertBlocked(sandbox(), stack, ["kube-system-exempt"], ...packArgs());
    assert.match(output, /the args of Mesh "mesh".*#l5d-injection-disabled/);
    await assertBlocked(sandbox(), stack, ["kube-system-exempt"], "--skip-preview", ...packArgs());
    await stack.destroy("--skip-preview");
  });

  it("sees the generated certificates on the first preview", async () => {
    const stack = await repoStack(sandbox(), "dev", NO_CONTROL_PLANE);
    const config = { settings: { expiryWarningDays: 4000 } };
    const { violations, output } = await judged(stack, "preview", ...configuredPack(stack, config));
    const hints = violations.map(({ message }) => /#l5d-(.*)-not-expiring-soon$/.exec(message)?.[1]);
    const webhooks = ["proxy-injector", "sp-validator", "policy-validator"].map((name) => `${name}-webhook-cert`);
    assert.deepEqual(new Set(hints), new Set(["identity-trustAnchors", "identity-issuer-cert", ...webhooks]), output);
  });

  it("passes prod with Linkerd's charts", async function () {
    if (!REAL_CHARTS) this.skip();
    const stack = await repoStack(sandbox(), "prod", withCharts(REAL_CHARTS));
    await assertPasses(stack, "up", "--yes", ...packArgs());
    await assertPasses(stack, "preview", ...packArgs());
  });
});
