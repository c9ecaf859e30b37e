import assert from "node:assert/strict";
import { allPages } from "../support/doc-samples";
import { readData } from "../support/manual/configs";
import { runTypeScript } from "../support/manual/programs";
import { blocksOf } from "../support/markdown";

/** The tutorial has a test of its own, the reference is generated, and the others' samples are contributors' tests. */
const SKIPPED = ["docs/tutorial.md", "docs/reference.md", "CONTRIBUTING.md"];
const RUNNERS = { ts: runTypeScript, yaml: readData, json: readData };

const samples = allPages()
  .filter((page) => !SKIPPED.includes(page))
  .flatMap((page) => blocksOf(page))
  .filter(({ language }) => language in RUNNERS)
  // A program that cannot run against its real service still runs under mocks.
  .filter(({ language, code }) => language === "ts" || !code.startsWith("# not run"));

describe("the samples in the manual", function () {
  // A resource that fails to register leaves the mocks waiting for ever.
  this.timeout(60_000);

  // Pulumi takes a stack trace for each promise, and mapping those to the source would be most of the time.
  const { stackTraceLimit } = Error;
  before(() => (Error.stackTraceLimit = 0));
  after(() => (Error.stackTraceLimit = stackTraceLimit));

  it("are found in each language", () => {
    assert.deepEqual(new Set(samples.map(({ language }) => language)), new Set(Object.keys(RUNNERS)));
  });

  for (const sample of samples) {
    it(`run: ${sample.page}:${sample.line}`, async () => {
      const resources = await RUNNERS[sample.language](sample);
      if (sample.language === "ts" && sample.code.includes("new linkerd."))
        assert.ok(
          resources.some(({ type }) => type.startsWith("linkerd:")),
          "No component was made.",
        );
    });
  }
});

describe("a wrong sample", () => {
  const mesh = (args) => `new linkerd.Mesh("mesh", ${args});`;
  const WRONG = [
    ["an arg that is refused", "ts", mesh("{ issuer: { validityHours: -1 } }"), /issuer\.validityHours/],
    ["an Output that is refused", "ts", mesh('{ linkerdVersion: pulumi.output("1.0") }'), /linkerdVersion/],
    ["a name with no value", "ts", `declare const odd: string;\n${mesh("{ namespace: odd }")}`, /odd is not defined/],
    ["a program that is a function", "ts", `export = async () => ${mesh("{ namespace: '!' }")}`, /namespace/],
    ["a test that fails", "ts", 'it("fails", async () => { throw new Error("as it must"); });', /as it must/],
    ["a misspelt config key", "yaml", "config:\n  linkerd-mesh:highAvailabilty: true", /highAvailability/],
    ["a file that is missing", "yaml", "linkerd-mesh:overlay: { base: [absent.yaml] }", /absent\.yaml/],
    ["a misspelt policy", "json", '{ "ha-disruptoin": "disabled" }', /no policy/],
    ["a misspelt setting", "json", '{ "settings": { "minimumReplica": 3 } }', /Did you mean "minimumReplicas"/],
    ["a setting of the wrong type", "json", '{ "settings": { "minimumReplicas": "3" } }', /minimumReplicas/],
    ["YAML that nothing reads", "yaml", "jobs: {}", /not run/],
  ];
  for (const [fault, language, code, message] of WRONG) {
    it(`fails for ${fault}`, async () => {
      const [sample] = blocksOf("wrong.md", `Text.\n\n\`\`\`${language}\n${code}\n\`\`\`\n`);
      await assert.rejects(RUNNERS[language](sample), message);
    });
  }
});
