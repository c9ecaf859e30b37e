import assert from "node:assert/strict";
import { judgeChange } from "../../core/linkerd/upgrade";
import { linkerdVersion } from "../../core/linkerd/version";

describe("a change of release", () => {
  function judge(from, to, { Kubernetes = "v1.31.0", gateway = undefined, isExact = true, allowed = undefined } = {}) {
    const change = { running: from && linkerdVersion(from), wanted: linkerdVersion(to), isExact, allowed };
    const { problems, warnings } = judgeChange(change, { Kubernetes, "the Gateway API": gateway }, []);
    return [...problems.map(({ message }) => `refused: ${message}`), ...warnings.map((text) => `warned: ${text}`)].join(
      "\n",
    );
  }

  for (const [from, to, around, expected] of [
    ["2.19", "2.20", {}, /^$/],
    ["edge-26.6.3", "edge-26.8.3", { Kubernetes: "v1.35.9-eks-1" }, /^$/],
    ["edge-26.8.3", "edge-26.6.3", {}, /^refused: .*downgrade/],
    ["edge-26.8.3", "2.20", { isExact: false }, /^$/],
    ["enterprise-2.19.3", "2.19.1", {}, /^refused: .*downgrade/],
    ["enterprise-2.19.3-fips", "enterprise-2.19.1-fips", {}, /^refused: .*downgrade/],
    ["2.20", "2.19", { isExact: false }, /^refused: .*downgrade/],
    ["2.17", "2.20", {}, /^refused: .*2.18, 2.19, 2.20/],
    ["2.17", "2.20", { allowed: { from: "2.17", to: "2.20" } }, /^$/],
    ["2.17", "2.20", { allowed: { from: "2.17", to: "2.19" } }, /^refused/],
    ["2.16", "2.20", { allowed: { from: "2.17", to: "2.20" } }, /^refused/],
    ["2.19", "2.20", { Kubernetes: "v1.30.4" }, /^refused: .*Upgrade Kubernetes to 1.31 first/],
    ["2.17", "2.18", { gateway: "1.0.0" }, /^refused: .*Upgrade the Gateway API to 1.1.1 first/],
    ["2.20", "2.20", { Kubernetes: "v1.30.4" }, /^warned: [^\n]*$/],
    ["2.16", "2.17", { Kubernetes: "v1.34.3" }, /^warned: .*1.22 to 1.31, and the cluster has 1.34.3.$/],
    [undefined, "2.14", { Kubernetes: "v1.34.3" }, /^warned: [^\n]*$/],
  ]) {
    it(`from ${from} to ${to} with ${JSON.stringify(around)} gives ${expected}`, () =>
      assert.match(judge(from, to, around), expected));
  }
});
