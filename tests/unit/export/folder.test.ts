import assert from "node:assert/strict";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { mock } from "node:test";
import { ExportFolder } from "../../../components/files/export-folder";
import { renderExport } from "../../../core/export/render";
import { snapshot } from "../../support/folders";
import { assertRefused, configMap, object } from "../../support/manifests";

describe("ExportFolder", () => {
  let directory;
  beforeEach(() => (directory = fs.mkdtempSync(path.join(os.tmpdir(), "export-"))));
  afterEach(() => {
    mock.restoreAll();
    fs.rmSync(directory, { recursive: true });
  });

  const at = (file) => path.join(directory, file);
  function write(manifests, stack = "p/s") {
    const folder = new ExportFolder(directory, stack);
    return folder.write(renderExport({ path: "export", stack, manifests }, folder.previous));
  }

  it("removes its own stale files, and no others", () => {
    write([configMap("a"), configMap("b")]);
    fs.copyFileSync(at("workloads/configmap_b.yaml"), at("workloads/configmap_mine.yaml"));
    assert.deepEqual(write([configMap("a")]), {
      written: ["workloads/kustomization.yaml"],
      removed: ["workloads/configmap_b.yaml"],
    });
    assert.deepEqual(fs.readdirSync(at("workloads")), [
      "configmap_a.yaml",
      "configmap_mine.yaml",
      "kustomization.yaml",
    ]);
  });

  it("restores a file that was edited or deleted, and takes CRLF for no change", () => {
    const manifests = ["a", "b", "c"].map((name) => configMap(name));
    write(manifests);
    for (const [file, text] of Object.entries(snapshot(directory))) {
      if (text) fs.writeFileSync(at(file), text.replaceAll("\n", "\r\n"));
    }
    fs.appendFileSync(at("workloads/configmap_a.yaml"), "edited: true\n");
    fs.rmSync(at("workloads/configmap_b.yaml"));
    assert.deepEqual(write(manifests).written, ["workloads/configmap_a.yaml", "workloads/configmap_b.yaml"]);
  });

  it("is as it was whichever step fails", () => {
    write([configMap("a"), configMap("b")]);
    const before = snapshot(directory);
    const next = [configMap("a", { mode: "new" }), object("v1", "Namespace", "shop")];
    for (const method of ["writeFileSync", "renameSync"]) {
      for (let call = 0; call < 7; call++) {
        mock.method(fs, method).mock.mockImplementationOnce(() => assert.fail("disk full"), call);
        assertRefused(() => write(next), /is as it was: disk full/);
        mock.restoreAll();
        assert.deepEqual(snapshot(directory), before, `${method} ${call}`);
      }
    }
  });

  it("refuses to replace someone else's file", () => {
    fs.writeFileSync(at("kustomization.yaml"), "mine");
    assertRefused(() => write([configMap("a")]), /kustomization.yaml: is in the way/);
    assert.deepEqual(snapshot(directory), { "kustomization.yaml": "mine" });
  });

  it("refuses another stack's folder", () => {
    write([configMap("a")], "p/dev");
    assertRefused(() => write([], "p/prod"), /holds the export of stack p\/dev/);
  });

  it("refuses a record that is damaged, or that names a file elsewhere", () => {
    fs.writeFileSync(at(".flux-export.json"), "<<<<<<< HEAD");
    assertRefused(() => write([]), /is not valid JSON/);
    fs.writeFileSync(
      at(".flux-export.json"),
      JSON.stringify({ stack: "p/s", files: ["mesh/../../a.yaml"], seals: {}, images: {} }),
    );
    assertRefused(() => write([]), /files\[0\].*an export writes no such file/);
  });
});
