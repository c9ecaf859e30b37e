import assert from "node:assert/strict";
import { leftovers } from "../../core/kubernetes/takeover";

describe("the fields that an earlier manager leaves over", () => {
  const workload = (annotations) => ({ spec: { template: { metadata: { annotations } } } });
  const leftOf = (name) => {
    const fieldsV1 = { "f:spec": { "f:template": { "f:metadata": { "f:annotations": { [`f:${name}`]: {} } } } } };
    return leftovers({ fieldsV1 }, workload({ [name]: "1" }), workload({}));
  };

  it("include an annotation that the chart no longer has", () =>
    assert.deepEqual(leftOf("old"), ["spec.template.metadata.annotations.old"]));

  it("do not include one that a component adds after rendering", () =>
    assert.deepEqual(leftOf("linkerd.meshwright.io/values"), []));
});
