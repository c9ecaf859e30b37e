import assert from "node:assert/strict";
import { Secrets } from "../../core/args/secrets";

describe("the parts of an object that come from secret args", () => {
  for (const [path, secret, at, value, expected] of [
    ["manifests.0.spec.seconds", 7351942, "spec.seconds", 7351942, true],
    ["manifests.0.spec.replicas", 1, "spec.minReadySeconds", 1, false],
    ["manifests.0.spec.paused", true, "spec.paused", true, true],
    ["manifests.0.spec", { ports: [{ port: 5432 }] }, "spec.ports.0.port", 5432, true],
    ["manifests.0.spec.groups", [1001], "spec.groups.0", 1001, true],
    ["patches.0.patch.0.value", 42, "spec.replicas", 42, true],
    ["manifests.0.data", { "a-secret-key": "" }, "data", { "a-secret-key": "", other: "" }, true],
    ["labels.0.pairs", { "a-secret-key": "" }, "metadata.labels", { "a-secret-key": "" }, true],
    ["images.0.newTag", "1.2", "spec.image", "app:1.2", true],
    ["images.0.newTag", "app", "metadata.name", "app", false],
  ]) {
    it(`${expected ? "include" : "leave out"} ${at} for a secret ${path}`, () =>
      assert.equal(new Secrets([[path, secret]]).has(value, at.split(".")), expected));
  }

  it("stay out of messages, numbers too", () =>
    assert.equal(
      new Secrets([["a", { text: "word", seconds: 31 }]]).redacted('"word" and 31 are not valid, unlike 131 and 1.31.'),
      "[secret] and [secret] are not valid, unlike 131 and 1.31.",
    ));
});
