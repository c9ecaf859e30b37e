/** `meshwright adopt`, used as its output says. */
import assert from "node:assert/strict";
import { meshwright } from "./meshwright";
import { program } from "./mesh";

/** The args that it prints, and its steps. */
export async function adoptOutput(workspace, { charts }) {
  const { code, stdout, stderr } = await meshwright(workspace, `adopt --format json --charts ${charts}`);
  assert.equal(code, 0, stderr);
  assert.doesNotMatch(stdout + stderr, /PRIVATE KEY/);
  return { args: JSON.parse(stdout), steps: stderr };
}

export const meshOf = (args) => program(`new linkerd.Mesh("mesh", ${JSON.stringify(args)});`);

/** The args with the edit that the last step describes. */
export const toNewRoot = ({ trustAnchors: { authorities }, ...args }) => ({
  ...args,
  rotation: { automatic: true },
  trustAnchors: { authorities: { existing: { ...authorities.existing, retire: true }, next: {} }, signer: "next" },
});
