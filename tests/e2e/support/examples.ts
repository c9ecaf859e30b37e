/** An example as a user has it: a copy outside the checkout, with its README to follow. */
import assert from "node:assert/strict";
import * as fs from "node:fs";
import * as os from "node:os";
import * as path from "node:path";
import * as YAML from "yaml";
import { afterExit } from "../../../sandbox/processes/cleanup";
import { snapshot } from "../../support/folders";
import { readPage } from "../../support/markdown";
import { stepsOf } from "../../support/pages";
import { ROOT } from ".";
import { SMALL_CHARTS } from "./charts";
import { packageToInstall, succeed } from "./checkout";
import { Reader } from "./reader";

/** The package, and the first example's node_modules, which leaves each later `npm install` little to unpack. */
let shared;

async function sharedFiles(workspace) {
  const folder = fs.mkdtempSync(path.join(os.tmpdir(), "linkerd-examples-"));
  afterExit({ folder });
  return { package: await packageToInstall(workspace, folder), modules: path.join(folder, "node_modules") };
}

/** The copy differs in one thing, which examples/README.md names: its charts are local. */
export async function copyExample(workspace, name, variables = {}) {
  const dir = path.join(workspace.dir, name);
  fs.cpSync(path.join(ROOT, "examples", name), dir, { recursive: true });
  const file = path.join(dir, "Pulumi.yaml");
  const project = YAML.parseDocument(fs.readFileSync(file, "utf8"));
  const isYaml = project.get("runtime") === "yaml";
  const isNode = fs.existsSync(path.join(dir, "package.json"));
  assert.ok(isYaml || Object.values(snapshot(dir)).join().includes('.get("charts")'), "it would fetch the charts");
  const where = isYaml ? ["resources", "mesh", "properties", "controlPlane"] : ["config"];
  project.setIn([...where, "charts"], SMALL_CHARTS.charts);
  fs.writeFileSync(file, String(project));

  shared ??= await sharedFiles(workspace);
  const link = (from, to) => succeed(workspace, dir, "cp", "-al", from, to);
  if (isNode && fs.existsSync(shared.modules)) await link(shared.modules, "node_modules");

  const source = isNode ? { PACKAGE: shared.package } : { SOURCE: ROOT };
  const reader = new Reader(workspace, dir, {
    ...source,
    CONTEXT: workspace.context,
    // Pulumi would check the types again in every run. `npm test` does it once, for all but this one.
    PULUMI_NODEJS_TRANSPILE_ONLY: String(name !== "vault"),
    ...variables,
  });
  return {
    dir,
    run: (line, options) => reader.run(line, options),
    async followReadme(beforeEach) {
      await reader.follow(stepsOf(readPage(`examples/${name}/README.md`)), beforeEach);
      if (isNode && !fs.existsSync(shared.modules)) await link("node_modules", shared.modules);
      reader.assertQuotes();
    },
  };
}
