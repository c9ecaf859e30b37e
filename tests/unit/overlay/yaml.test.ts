import assert from "node:assert/strict";
import fc from "fast-check";
import { parse } from "yaml";
import { parseManifests, YAML_LIMITS } from "../../../core/overlay/read-yaml";
import { stringifyManifests, toYaml } from "../../../core/overlay/write-yaml";
import { awkwardText } from "../../support/generated-manifests";
import { assertRefused, configMap, object, refusalOf } from "../../support/manifests";

const head = (name) => `apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: ${name}\n`;
const clean = `${head("a")}data:\n  text: |\n    é\n    two\n---\n${head("b")}data: {mode: plain}\n`;
const parsed = [configMap("a", { text: "é\ntwo\n" }), configMap("b")];
const fieldsOf = (text) => parseManifests(`${head("a")}${text}`)[0];

describe("parseManifests", () => {
  const forms = {
    "several documents": clean,
    "empty documents and comments": `---\n# none\n---\n${clean}...\n---\n\n---\nnull\n`,
    CRLF: clean.replaceAll("\n", "\r\n"),
    "a byte-order mark": Buffer.from(`\uFEFF${clean}`),
    "marked files that were joined": `\uFEFF${clean.replace("---\n", "---\n\uFEFF")}`,
    "UTF-16": Buffer.from(`\uFEFF${clean}`, "utf16le"),
    "a List in JSON, indented with tabs": JSON.stringify({ apiVersion: "v1", kind: "List", items: parsed }, null, "\t"),
    "a List in a List": toYaml({ kind: "List", items: [{ kind: "List", items: parsed }, { kind: "List" }] }),
    "a typed list": toYaml({
      apiVersion: "v1",
      kind: "ConfigMapList",
      items: parsed.map(({ metadata, data }) => ({ metadata, data })),
    }),
  };
  for (const [name, content] of Object.entries(forms)) {
    it(`reads ${name}`, () => assert.deepEqual(parseManifests(content), parsed));
  }

  it("keeps a custom kind whose name ends in List", () => {
    const allowList = object("example.test/v1", "AllowList", "a", { spec: {} });
    assert.deepEqual(parseManifests(toYaml(allowList)), [allowList]);
  });

  it("expands anchors and merge keys into separate copies", () => {
    const { x, y, z } = fieldsOf("x: &x {a: 1, b: 1}\ny: {b: 2, <<: [*x, {a: 3, c: 3}]}\nz: *x\n");
    assert.deepEqual([y, z], [{ a: 1, b: 2, c: 3 }, x]);
    assert.notEqual(z, x);
    assert.equal(fieldsOf(`x: &x {a: 1}\ny: [${"*x, ".repeat(5000)}]\n`).y.length, 5000);
  });

  it("reads scalars as Kustomize does", () => {
    const { spec } = fieldsOf("spec: {mode: 0755, on: no, day: 2024-01-01, 1.10: '0755', n: 1_000, s: !!str 5}\n");
    assert.deepEqual(spec, { mode: 493, on: "no", day: "2024-01-01", "1.10": "0755", n: 1000, s: "5" });
  });

  it("keeps __proto__ as data", () => {
    assert.equal(JSON.stringify(fieldsOf("data: {__proto__: {a: b}}\n").data), '{"__proto__":{"a":"b"}}');
  });

  it("lists each document's fault by line", () => {
    const documents = [
      `${head("a")}  labels: {version: 1.10}\n`,
      `${head("a")}${head("b")}`,
      `${head("a")}data: {a: {{ .Values.a }}}\n`,
      `${head("a")}size: 9007199254740993\n`,
      `${head("a")}sops: {}\n`,
      "apiVersion: kustomize.config.k8s.io/v1beta1\nkind: Kustomization\n",
    ];
    assertRefused(
      () => parseManifests(documents.join("---\n"), "app.yaml"),
      /^app.yaml:1 \(ConfigMap a\): metadata.labels.version: 1.1 is not valid: put the value in quotes/,
      /^app.yaml:11: repeats a key/,
      /^app.yaml:20: .*template/,
      /^app.yaml:26: has a number that cannot be kept exactly/,
      /^app.yaml:28 .*encrypted/,
      /^app.yaml:34: is a kustomization/,
    );
  });

  it("never shows the text of a faulty line", () => {
    for (const value of [
      "*hunter2",
      "!hunter2 x",
      '"a" hunter2',
      "|hunter2",
      '"\\Uhunter22"',
      "a: hunter2",
      "[a]]hunter2",
    ]) {
      assert.doesNotMatch(refusalOf(() => fieldsOf(`data:\n  password: ${value}\n`)).join(), /hunter2/);
    }
  });

  it("refuses bytes that are not Unicode", () => {
    assertRefused(() => parseManifests(Buffer.from(clean, "latin1")), /Save it as UTF-8/);
  });

  it("enforces its limits", () => {
    const levels = (use) => Array.from({ length: 12 }, (_, i) => `k${i + 1}: &k${i + 1} ${use(`*k${i},`.repeat(9))}\n`);
    for (const use of [(aliases) => `[${aliases}]`, (aliases) => `{<<: [${aliases}]}`]) {
      assertRefused(() => fieldsOf(`k0: &k0 {a: ${"x".repeat(99)}}\n${levels(use).join("")}`), /more than 2 MiB/);
    }
    assertRefused(() => fieldsOf("a: &a [*a]\n"), /contains itself/);
    assertRefused(() => fieldsOf(`a: ${"[".repeat(200)}${"]".repeat(200)}\n`), /more than 100 deep/);
    assertRefused(() => parseManifests(Buffer.alloc(YAML_LIMITS.bytes + 1)), /the limit is 32 MiB/);
  });
});

describe("toYaml", () => {
  it("writes any text so that both versions of YAML read it back", () => {
    const property = fc.property(awkwardText, awkwardText, (key, value) => {
      const manifest = configMap("a", Object.fromEntries([[key, value]]));
      const text = stringifyManifests([manifest, manifest]);
      assert.deepEqual(parseManifests(text), [manifest, manifest]);
      assert.deepEqual(parse(toYaml(manifest), { version: "1.1" }), manifest);
    });
    fc.assert(property, { seed: 6, numRuns: 500 });
  });

  it("does not depend on the order of keys", () => {
    assert.equal(toYaml({ b: 1, a: { d: 1, c: 1 } }), "a:\n  c: 1\n  d: 1\nb: 1\n");
  });
});
