import assert from "node:assert/strict";
import * as fs from "node:fs";
import * as os from "node:os";
import * as path from "node:path";
import { parseManifests } from "../../../core/overlay/read-yaml";
import { stringifyManifests, toYaml } from "../../../core/overlay/write-yaml";
import { tool } from "../../../sandbox";
import { Processes } from "../../../sandbox/processes";
import { afterExit } from "../../../sandbox/processes/cleanup";
import { measure } from "../measure";
import { apps } from "../programs/apps";

const OVERLAY = {
  namePrefix: "prod-",
  namespace: "shop",
  labels: [{ pairs: { environment: "prod" }, includeTemplates: true }],
  images: [{ name: "example.com/app", newTag: "v2" }],
};

/** Whole processes that read a YAML file, apply one overlay and print YAML. */
export async function overlay({ scaled }) {
  const folder = fs.mkdtempSync(path.join(os.tmpdir(), "linkerd-bench-"));
  afterExit({ folder });
  const [few, many] = [scaled(2000), scaled(2000) * 10];
  const files = {
    [`${few}.yaml`]: stringifyManifests(apps(few)),
    [`${many}.yaml`]: stringifyManifests(apps(many)),
    "overlay.json": JSON.stringify(OVERLAY),
    "kustomization.yaml": toYaml({ resources: [`${few}.yaml`], sortOptions: { order: "fifo" }, ...OVERLAY }),
  };
  for (const [file, text] of Object.entries(files)) fs.writeFileSync(path.join(folder, file), text);

  const run = (...command) => measure(new Processes(process.env), folder, ...command);
  const script = path.join(__dirname, "../programs/overlay.js");
  const applying = (count) => () => run(process.execPath, script, `${count}.yaml`, "overlay.json");
  const expected = parseManifests((await applying(few)()).output);
  const kustomize = await tool("kustomize");

  const [small, large, theirs] = [
    `applyOverlay, ${few} objects`,
    `applyOverlay, ${many} objects`,
    `kustomize build, ${few} objects`,
  ];
  return {
    cases: {
      [small]: applying(few),
      [large]: applying(many),
      async [theirs]() {
        const result = await run(kustomize, "build", ".");
        assert.deepEqual(parseManifests(result.output), expected);
        return result;
      },
    },
    comparisons: [
      { of: small, to: theirs, atMost: 1 },
      { of: large, to: small, atMost: 10 },
      { of: large, to: small, atMost: 10, field: "memory" },
    ],
  };
}
