import assert from "node:assert/strict";
import { programStack } from "../../e2e/support/mesh";
import { measurePulumi, previewWithoutCheckpoints } from "../measure";

/** A first preview of a fleet. Each Mesh has a provider of its own, as its cluster would; all lead to one sandbox. */
export async function meshes({ newSandbox, scaled }) {
  const sandbox = await newSandbox();
  async function fleet(count) {
    const stack = await programStack(
      sandbox,
      `for (let index = 0; index < ${count}; index++) {
        const provider = new k8s.Provider("cluster-" + index, { context: "${sandbox.context}" });
        new linkerd.Mesh("mesh-" + index, { highAvailability: true, controlPlane: { enabled: false } }, { provider });
      }`,
    );
    const whole = (result) => {
      assert.ok(result.output.includes(`mesh-${count - 1}-webhooks-proxy-injector`), "the last Mesh was not planned");
      return result;
    };
    return {
      [`${count} meshes`]: () => measurePulumi(sandbox, stack, "preview").then(whole),
      [`${count} meshes, no checkpoints`]: () => previewWithoutCheckpoints(sandbox, stack).then(whole),
    };
  }
  const [few, many] = [scaled(2), scaled(2) * 10];
  const [small, large] = [`${few} meshes`, `${many} meshes`];
  return {
    cases: { ...(await fleet(few)), ...(await fleet(many)) },
    comparisons: [
      { of: large, to: small, atMost: 10 },
      { of: `${large}, no checkpoints`, to: `${small}, no checkpoints`, atMost: 10 },
      { of: large, to: small, atMost: 10, field: "memory" },
    ],
  };
}
