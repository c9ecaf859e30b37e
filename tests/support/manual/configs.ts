/** Gives a YAML or JSON sample of the manual to whichever part of the product would read it. */
import assert from "node:assert/strict";
import * as YAML from "yaml";
import { z } from "zod";
import { parseManifests } from "../../../core/overlay/read-yaml";
import { createPolicies } from "../../../policies/crossguard";
import { PACKS } from "../../../policies/packs";
import { configProblems } from "../../../policies/settings";
import { readConfig } from "../../../stacks/config";
import { environmentOf } from "../../../stacks/environment";
import { inReadersFolder } from "./reader";

const PROJECT = "linkerd-mesh";
const LEVELS = ["mandatory", "advisory", "disabled"];
const POLICIES = createPolicies(PACKS.linkerd, { now: () => new Date(), isPreview: () => true });

/** A sample is a part of a stack's file, so it need not name the cluster. Pulumi hands each value over as text. */
function readStackConfig(config) {
  const texts = Object.entries({ [`${PROJECT}:kubeContext`]: "prod", ...config }).map(([key, value]) => {
    assert.ok(key.startsWith(`${PROJECT}:`), `The stacks do not read ${key}.`);
    return [key, typeof value === "string" ? value : JSON.stringify(value)];
  });
  return inReadersFolder(() => environmentOf(readConfig(PROJECT, "prod", Object.fromEntries(texts)), () => {}));
}

/** The engine checks each policy's config against its schema, and the packs check the rest. */
function readPackConfig(config) {
  for (const [name, given] of Object.entries(config)) {
    const policy = POLICIES.find((one) => one.name === name);
    assert.ok(policy || name === "all", `There is no policy "${name}".`);
    const { enforcementLevel = LEVELS[0], ...own } = typeof given === "string" ? { enforcementLevel: given } : given;
    assert.ok(LEVELS.includes(enforcementLevel), `"${enforcementLevel}" is no level.`);
    z.fromJSONSchema({ type: "object", ...policy?.configSchema }).parse(own);
    assert.equal(configProblems(name, own).join("\n"), "");
  }
}

/** Rejects if the product refuses the sample, or has no reader for it. */
export async function readData({ page, language, code }) {
  const data = YAML.parseAllDocuments(code)[0].toJS();
  const config = data.config ?? data;
  if (data.apiVersion) parseManifests(code, page);
  else if (Object.keys(config).some((key) => key.startsWith(`${PROJECT}:`))) await readStackConfig(config);
  else if (language === "json" || POLICIES.some(({ name }) => name in data)) readPackConfig(data);
  else assert.fail('This is no stack config, pack config or manifest. Make it one, or mark it "# not run".');
}
