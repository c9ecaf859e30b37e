import assert from "node:assert/strict";
import * as fs from "node:fs";
import * as path from "node:path";
import { PACKS } from "../../../sandbox";
import { programStack } from "../../e2e/support/mesh";
import { measure } from "../measure";
import { apps } from "../programs/apps";

// In render mode the provider makes no dry run for each object, whose rate limit would hide the packs' time.
// So would the stack traces that the SDK records for each resource, and the engine's checkpoints.
const PROGRAM = `
  Error.stackTraceLimit = 0;
  new linkerd.Mesh("mesh", { highAvailability: true, controlPlane: { enabled: false } });
  const provider = new k8s.Provider("apps", { renderYamlToDirectory: "rendered", kubeconfig: "" });
  for (const object of require("./apps.json")) {
    new (k8s.core.v1[object.kind] ?? k8s.apps.v1[object.kind])(object.metadata.name, object, { provider });
  }`;

/** The arguments for packs with one policy that looks at nothing. It is still called for every resource. */
function emptyPacks(stack, count) {
  return Array.from({ length: count }, (_, index) => `empty-${index}`).flatMap((name) => {
    const dir = path.join(stack.dir, name);
    const policy = `{ name: "nothing", description: "Nothing.", validateResource() {} }`;
    const files = {
      "PulumiPolicy.yaml": "runtime: nodejs\n",
      "package.json": JSON.stringify({ name, version: "0.0.1", main: "index.js" }),
      "index.js": `new (require("@pulumi/policy").PolicyPack)("${name}", { policies: [${policy}] });`,
    };
    fs.mkdirSync(dir, { recursive: true });
    for (const [file, text] of Object.entries(files)) fs.writeFileSync(path.join(dir, file), text);
    return ["--policy-pack", dir];
  });
}

/** A preview that adds many applications to a stack with a deployed Mesh. */
export async function packs({ newSandbox, scaled }) {
  const sandbox = await newSandbox();
  const stack = await programStack(sandbox, PROGRAM, { files: { "apps.json": "[]" } });
  await stack.up("--skip-preview");

  const previewOf = (count, flags) => async () => {
    fs.writeFileSync(path.join(stack.dir, "apps.json"), JSON.stringify(apps(count)));
    const result = await measure(
      sandbox,
      stack.dir,
      "env",
      "PULUMI_SKIP_CHECKPOINTS=true",
      "pulumi",
      "--non-interactive",
      "--color=never",
      "preview",
      ...flags,
    );
    assert.ok(result.output.includes(`+ ${count} to create`), `the preview did not plan ${count} resources`);
    return result;
  };
  const [few, many] = [scaled(500), scaled(500) * 10];
  const [small, large, empty] = [
    `${few} resources, both packs`,
    `${many} resources, both packs`,
    `${many} resources, two empty packs`,
  ];
  return {
    cases: {
      [small]: previewOf(few, PACKS),
      [large]: previewOf(many, PACKS),
      [empty]: previewOf(many, emptyPacks(stack, 2)),
    },
    comparisons: [
      { of: large, to: empty, atMost: 1.15 },
      { of: large, to: small, atMost: 10 },
      { of: large, to: small, atMost: 10, field: "memory" },
    ],
  };
}
