import * as path from "node:path";
import { PACKS, ROOT } from "../../../sandbox";
import { emptyPacks, handWritten, openTofu, ours } from "../contenders";
import { measurePulumi } from "../measure";

/** A preview with no changes. The objects have the same names, so each contender has a cluster of its own. */
export async function preview({ newSandbox }) {
  const [first, second, third] = [await newSandbox(), await newSandbox(), await newSandbox()];
  const mesh = await ours(first);
  const [hand, tofu] = [await handWritten(second, mesh), await openTofu(third, mesh)];
  await hand.stack.up("--skip-preview");
  await tofu.run("apply", "-auto-approve");
  await Promise.all([hand.check(), tofu.check()]);

  const withPacks = (flags) => () => measurePulumi(first, mesh.stack, "preview", "--expect-no-changes", ...flags);
  const byHand = () => measurePulumi(second, hand.stack, "preview", "--expect-no-changes");
  return {
    cases: {
      preview: withPacks([]),
      "preview, hand-written": byHand,
      "preview, both packs": withPacks(PACKS),
      "preview, hand-written TypeScript": () => hand.asTypeScript(byHand),
      "preview, two empty packs": withPacks(emptyPacks(mesh.stack, 2)),
      "preview, the combined pack": withPacks(["--policy-pack", path.join(ROOT, "policies/linkerd")]),
      "preview, one empty pack": withPacks(emptyPacks(mesh.stack, 1)),
      "tofu plan": () => tofu.run("plan", "-detailed-exitcode"),
    },
    comparisons: [
      { of: "preview", to: "preview, hand-written", atMost: 1.1 },
      { of: "preview, both packs", to: "preview, hand-written TypeScript", atMost: 1 },
      { of: "preview, both packs", to: "preview, two empty packs" },
      { of: "preview, the combined pack", to: "preview, one empty pack", atMost: 1.05 },
      { of: "preview", to: "tofu plan" },
    ],
  };
}
