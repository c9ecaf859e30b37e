import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import fc from "fast-check";
import { applyOverlay } from "../../core/overlay/apply";
import { parseManifests } from "../../core/overlay/read-yaml";
import { stringifyManifests, toYaml } from "../../core/overlay/write-yaml";
import { tool } from "../../sandbox";
import { awkwardText, environment } from "../support/generated-manifests";
import { configMap } from "../support/manifests";

describe("against the real kustomize", () => {
  let kustomize, folder;
  before(async () => {
    kustomize = await tool("kustomize");
    folder = fs.mkdtempSync(path.join(os.tmpdir(), "kustomize-"));
  });
  after(() => folder && fs.rmSync(folder, { recursive: true }));

  function build(base, { resources = [], remove = [], ...settings } = {}) {
    const patches = remove.map(({ apiVersion, kind, ...metadata }) => ({
      patch: toYaml({ apiVersion, kind, metadata, $patch: "delete" }),
    }));
    const kustomization = { resources: ["all.yaml"], sortOptions: { order: "fifo" }, patches, ...settings };
    fs.writeFileSync(path.join(folder, "all.yaml"), stringifyManifests([...base, ...resources]));
    fs.writeFileSync(path.join(folder, "kustomization.yaml"), toYaml(kustomization));
    return parseManifests(execFileSync(kustomize, ["build", folder]));
  }

  it("applyOverlay agrees on generated manifests", () => {
    const property = fc.property(environment, ({ base, overlay }) => {
      assert.deepEqual(applyOverlay(base, overlay, { warn() {} }), build(base, overlay));
    });
    fc.assert(property, { seed: 6, numRuns: 30, endOnFailure: true });
  });

  it("text that we write stays the same text", () => {
    // Kustomize reads these three characters, but fails on them or prints them as line breaks.
    const texts = fc.sample(awkwardText, { seed: 6, numRuns: 1000 }).filter((text) => !/[\x7f\x85\u2028]/.test(text));
    const manifests = [configMap("a", Object.fromEntries(texts.map((text, index) => [`k${index}`, text])))];
    assert.deepEqual(build(manifests), manifests);
  });
});
