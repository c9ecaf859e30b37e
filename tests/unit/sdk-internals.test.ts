import assert from "node:assert/strict";
import * as k8s from "@pulumi/kubernetes";
import * as pulumi from "@pulumi/pulumi";
import { configSecretKeysEnvKey } from "@pulumi/pulumi/runtime/config";
import { InputError } from "../../core/problems";
import { aliasUrns, isOutput, pendingRegistrations, providerInput, secretConfigKeys } from "../../core/sdk-internals";
import { linkerdMocks } from "../../testing";

describe("what we use of the SDK's internals", () => {
  let mocks;
  beforeEach(() => pulumi.runtime.setMocks((mocks = linkerdMocks()), "project", "stack", true));
  after(() => pulumi.runtime.setMocks(linkerdMocks(), "project", "stack", false));

  it("tells an Output from other values", () =>
    assert.deepEqual([pulumi.output(1), pulumi.secret({}), {}, Promise.resolve()].map(isOutput), [
      true,
      true,
      false,
      false,
    ]));

  it("makes our refusal a RunError, whose message survives being an input", async () => {
    const error = new InputError("Test", [{ path: "a", message: "is wrong" }]);
    assert.ok(pulumi.RunError.isInstance(error));
    assert.equal(error.stack, error.message);
    await assert.rejects(pulumi.runtime.serializeProperties("test", { a: Promise.reject(error) }), {
      message: "Test: 1 problem\n  - a: is wrong",
    });
  });

  it("tells a provider's input that was left out from one that is unknown", async () => {
    const provider = new k8s.Provider("test", { kubeconfig: "text", context: pulumi.output(pulumi.unknown) });
    const inputs = await Promise.all(["kubeconfig", "cluster", "context"].map((key) => providerInput(provider, key)));
    assert.deepEqual([inputs[0], inputs[1], pulumi.containsUnknowns(inputs[2])], ["text", undefined, true]);
  });

  it("finds the URNs of a resource's aliases", async () => {
    const renamed = new pulumi.ComponentResource("test:index:Thing", "new", {}, { aliases: [{ name: "old" }] });
    const urns = await new Promise((resolve) => pulumi.all(aliasUrns(renamed)).apply(resolve));
    assert.deepEqual(urns, ["urn:pulumi:stack::project::test:index:Thing::old"]);
  });

  it("waits for a registration that itself waits", async () => {
    new k8s.core.v1.ConfigMap("late", { data: new Promise((resolve) => setTimeout(resolve, 50, {})) });
    await pendingRegistrations(pulumi.runtime);
    assert.ok(mocks.resources.some(({ name }) => name === "late"));
  });

  it("finds the secret config keys where the SDK keeps them", () => {
    assert.deepEqual(secretConfigKeys({ [configSecretKeysEnvKey]: '["project:key"]' }), ["project:key"]);
  });
});
