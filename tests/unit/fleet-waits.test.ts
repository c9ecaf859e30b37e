import assert from "node:assert/strict";
import { Fleet, memberOf } from "../../cli/fleet";

describe("meshwright rotate", () => {
  it("says once what it waits for, although an update is always due", async () => {
    const blocked = { phase: "added", done: false, blockers: [{ kind: "peer", peer: "north", message: "No north." }] };
    const ended = { phase: "steady", done: true, blockers: [] };
    let updates = 0;
    const stack = {
      title: "east",
      up: async () => void updates++,
      meshes: async () => [{ name: "mesh", rotation: { trustAnchors: updates < 5 ? blocked : ended } }],
    };
    const settings = { yes: true, pollSeconds: 0, timeoutMinutes: 1 };
    const { write } = process.stderr;
    let said = "";
    process.stderr.write = (text) => Boolean((said += text));
    await new Fleet([memberOf(stack, [], settings)], undefined, settings)
      .run()
      .finally(() => (process.stderr.write = write));
    assert.deepEqual(said.match(/.*\nWaiting\./g), ["east: No north.\nWaiting."]);
  });
});
