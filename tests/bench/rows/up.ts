import { handWritten, openTofu, ours } from "../contenders";
import { measurePulumi } from "../measure";

/** A first `up`, with its preview. All three take turns in one cluster, and clear it afterwards. */
export async function up({ newSandbox }) {
  const sandbox = await newSandbox();
  const mesh = await ours(sandbox);
  await mesh.stack.destroy("--skip-preview");
  const [hand, tofu] = [await handWritten(sandbox, mesh), await openTofu(sandbox, mesh)];

  const first = async ({ stack, check }) => {
    const result = await measurePulumi(sandbox, stack, "up", "--yes");
    await check?.();
    await stack.destroy("--skip-preview");
    return result;
  };
  return {
    cases: {
      "first up": () => first(mesh),
      "first up, hand-written": () => first(hand),
      async "tofu apply"() {
        const result = await tofu.run("apply", "-auto-approve");
        await tofu.check();
        await tofu.run("destroy", "-auto-approve");
        return result;
      },
    },
    comparisons: [
      { of: "first up", to: "first up, hand-written", atMost: 1.1 },
      { of: "first up", to: "tofu apply" },
    ],
  };
}
