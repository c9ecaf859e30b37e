import assert from "node:assert/strict";
import * as k8s from "@pulumi/kubernetes";
import * as pulumi from "@pulumi/pulumi";
import { configSecretKeysEnvKey } from "@pulumi/pulumi/runtime/config";
import { InvokeResponse } from "@pulumi/pulumi/proto/provider_pb";
import { ResourceMonitorClient } from "@pulumi/pulumi/proto/resource_grpc_pb";
import { ResourceInvokeRequest } from "@pulumi/pulumi/proto/resource_pb";
import { getStore, withLocalStorage } from "@pulumi/pulumi/runtime/state";
import { InputError } from "../../core/problems";
import {
  aliasUrns,
  holdBackShutdown,
  invokeRaw,
  isOutput,
  pendingRegistrations,
  providerInput,
  secretConfigKeys,
  stackResourceOf,
  withSdkSettings,
} from "../../core/sdk-internals";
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

  it("has a stack resource of its own for each inline program", async () => {
    const run = () =>
      withLocalStorage(async () => {
        await pulumi.runtime.setMocks(linkerdMocks());
        await pulumi.runtime.runInPulumiStack(async () => {});
        return stackResourceOf(pulumi.runtime);
      });
    const [first, second] = await Promise.all([run(), run()]);
    assert.ok(first && second && first !== second);
  });

  it("gives a callback the settings of the program that made it", () => {
    const [store, callback] = withLocalStorage(() => [getStore(), withSdkSettings(getStore)]);
    assert.equal(
      withLocalStorage(() => callback()),
      store,
    );
  });

  it("keeps a failed inline program from saying that it has ended well", async () => {
    assert.ok(ResourceMonitorClient.prototype.signalAndWaitForShutdown);
    const signals = (hasFailed) =>
      withLocalStorage(async () => {
        await pulumi.runtime.setMocks(linkerdMocks());
        let count = 0;
        pulumi.runtime.getMonitor().signalAndWaitForShutdown = (_, done) => (count++, done(null));
        holdBackShutdown(pulumi.runtime, () => hasFailed);
        await pulumi.runtime.disconnect(true);
        return count;
      });
    assert.deepEqual([await signals(false), await signals(true)], [1, 0]);
  });

  it("gets a function's answer as it was sent, without resources", async () => {
    const answer = { asset: { [pulumi.runtime.specialSigKey]: pulumi.runtime.specialAssetSig } };
    pulumi.runtime.getMonitor().invoke = (request, done) => {
      assert.ok(request instanceof ResourceInvokeRequest && !request.getAcceptresources());
      done(null, new InvokeResponse().setReturn(request.getArgs().constructor.fromJavaScript(answer)));
    };
    assert.deepEqual(await invokeRaw(pulumi.runtime, "test:index:read", {}), answer);
  });

  it("fails for an internal that is missing", () => {
    for (const use of [
      aliasUrns,
      pendingRegistrations,
      secretConfigKeys,
      stackResourceOf,
      (none) => providerInput(none, "context"),
    ])
      assert.throws(() => use({}), /This version of @pulumi\/pulumi .* lacks /);
  });

  it("finds the secret config keys where the SDK keeps them", () => {
    assert.deepEqual(secretConfigKeys({ [configSecretKeysEnvKey]: '["project:key"]' }), ["project:key"]);
  });
});
