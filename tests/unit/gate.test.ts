import assert from "node:assert/strict";
import { setImmediate as turn } from "node:timers/promises";
import * as pulumi from "@pulumi/pulumi";
import { Gate } from "../../components/scope/gate";

describe("the gate", () => {
  const failing = (path) => async () => [{ path, message: "is wrong" }];

  // Other tests leave our mocks behind, which would take the refusal.
  before(() => pulumi.runtime.setMocks({ newResource: () => assert.fail(), call: ({ inputs }) => inputs }));

  it("waits to be closed, and so runs a check that was added after an await", async () => {
    const gate = new Gate("Test");
    gate.add(failing("first"));
    await turn();
    gate.add(failing("second"));
    gate.close();
    await assert.rejects(gate.passed, /2 problems\n.*first.*\n.*second/);
  });

  it("throws on a check that comes after that", async () => {
    const gate = new Gate("Test");
    gate.close();
    assert.throws(() => gate.add(failing("late")), /came too late for Test/);
    await gate.passed;
  });
});
