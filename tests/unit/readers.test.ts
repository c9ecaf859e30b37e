import assert from "node:assert/strict";
import * as pulumi from "@pulumi/pulumi";
import { labelKey } from "../../core/args/fields";
import { FIELD_PATH, fieldPath } from "../../core/overlay/paths";
import { parsePath } from "../../core/paths";
import { revealed } from "../../core/secrets";
import { readYaml } from "../../core/yaml";

describe("readYaml", () => {
  it("reads as Go does", () => {
    const text = "a: 1\na: yes\nday: 2026-01-02\nports: 80:22\nbase: &b { x: 1 }\nmerged: { <<: *b }";
    assert.deepEqual(readYaml(text), { a: true, day: "2026-01-02", ports: "80:22", base: { x: 1 }, merged: { x: 1 } });
    assert.deepEqual(readYaml("# nothing"), {});
  });

  it("gives undefined for a fault, and reads past it only on request", () => {
    for (const text of ["a: 1\n---\nb: 2", "{ a: 1"]) {
      assert.deepEqual([readYaml(text), readYaml(text, { lenient: true })], [undefined, { a: 1 }]);
    }
    assert.equal(readYaml("a: *missing", { lenient: true }), undefined);
  });
});

describe("revealed", () => {
  const secret = (fields) => ({ [pulumi.runtime.specialSigKey]: pulumi.runtime.specialSecretSig, ...fields });

  it("opens nested secrets of both forms", () => {
    const inState = secret({ plaintext: JSON.stringify([secret({ plaintext: "1" })]) });
    assert.deepEqual(revealed({ inState, inCall: secret({ value: { a: secret({ value: "x" }) } }) }), {
      inState: [1],
      inCall: { a: "x" },
    });
  });

  it("leaves an encrypted secret and an instance of a class", () => {
    const kept = [secret({ ciphertext: "v1:x" }), new pulumi.asset.StringAsset("x")];
    assert.deepEqual(revealed(kept), kept);
  });
});

describe("a path", () => {
  it("has keys, quoted keys and indices", () => {
    assert.deepEqual(parsePath('a\\.b["c.d"][0].e'), ["a.b", "c.d", 0, "e"]);
    assert.deepEqual(fieldPath('spec.rules[].labels["a.b/c"]'), ["spec", "rules", "labels", "a.b/c"]);
  });

  it("in an overlay has no index, gap or space", () => {
    for (const text of ["", "[]", "a[0]", "a..b", "a.", "a b", `${"a".repeat(100)} `])
      assert.doesNotMatch(text, FIELD_PATH);
  });
});

describe("a label key", () => {
  it("has a prefix that is a DNS name of up to 253 characters", () => {
    const accepts = (prefix) => labelKey.safeParse(`${prefix}/team`).success;
    assert.deepEqual(["a".repeat(253), "a-b.c"].map(accepts), [true, true]);
    assert.deepEqual(["a".repeat(254), "a..b", "a-", ""].map(accepts), [false, false, false, false]);
  });
});
