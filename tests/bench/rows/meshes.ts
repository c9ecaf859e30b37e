import assert from "node:assert/strict";
import { REAL_CHARTS, withCharts } from "../../e2e/support/charts";
import { programStack } from "../../e2e/support/mesh";
import { measurePulumi } from "../measure";

/** A first preview of whole meshes. Each has a provider of its own, as its cluster would; all lead to one sandbox. */
export async function meshes({ newSandbox, scaled }) {
  if (!REAL_CHARTS) return "LINKERD_CHARTS";
  const sandbox = await newSandbox();
  const args = JSON.stringify({ ...withCharts(REAL_CHARTS), highAvailability: true });
  async function previewOf(count) {
    const stack = await programStack(
      sandbox,
      `for (let index = 0; index < ${count}; index++) {
        const provider = new k8s.Provider("cluster-" + index, { context: "${sandbox.context}" });
        new linkerd.Mesh("mesh-" + index, ${args}, { provider });
      }`,
    );
    return async () => {
      const result = await measurePulumi(sandbox, stack, "preview");
      assert.ok(result.output.includes(`mesh-${count - 1}-webhooks-proxy-injector`), "the last Mesh was not planned");
      return result;
    };
  }
  const many = Math.max(2, scaled(10));
  const [small, large] = ["1 mesh", `${many} meshes`];
  return {
    cases: { [small]: await previewOf(1), [large]: await previewOf(many) },
    comparisons: [{ of: large, to: small, atMost: many }],
  };
}
