import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import * as fs from "node:fs";
import * as os from "node:os";
import * as path from "node:path";
import { checkingNode, pluginFaults } from "../../core/linkerd/cni-plugin";

const installer = { name: "install-cni", lifecycle: { preStop: { exec: { command: ["/bin/sh", "-c", "exit"] } } } };
const checkedPod = (container, more = {}) =>
  checkingNode({ kind: "DaemonSet", spec: { template: { spec: { containers: [container], ...more } } } }).spec.template
    .spec;
const { initContainers, containers } = checkedPod(installer);

const chain = (...types) => JSON.stringify({ plugins: types.map((type) => ({ type })) });
const FRESH = { "net.d/10-pods.conflist": chain("ptp"), "cni bin/ptp": "" };
const INSTALLED = { ...FRESH, "net.d/10-pods.conflist": chain("ptp", "linkerd-cni"), "cni bin/linkerd-cni": "" };

describe("the CNI plugin's pod", () => {
  /** What the command says on a node with these files. Empty if it passes. */
  function complaint([command, ...args], files) {
    const node = fs.mkdtempSync(path.join(os.tmpdir(), "cni-"));
    for (const folder of ["net.d", "cni bin"]) fs.mkdirSync(path.join(node, folder));
    for (const [file, text] of Object.entries(files)) fs.writeFileSync(path.join(node, file), text, { mode: 0o755 });
    const folders = { CONTAINER_MOUNT_PREFIX: node, DEST_CNI_NET_DIR: "/net.d", DEST_CNI_BIN_DIR: "/cni bin" };
    const { status, stdout } = spawnSync(command, args, { env: { ...process.env, ...folders }, encoding: "utf8" });
    fs.rmSync(node, { recursive: true });
    assert.equal(status === 0, stdout === "");
    return stdout;
  }
  const onStart = (files) => complaint(initContainers[0].command, files);
  const onProbe = (files) => complaint(containers[0].readinessProbe.exec.command, files);

  it("installs only into folders that hold the node's own network", () => {
    assert.equal(onStart(FRESH) + onStart(INSTALLED) + onStart({ "net.d/pods.conf": "", "cni bin/ptp": "" }), "");
    assert.match(onStart({}), /no CNI configuration in \/net.d. .* destCNINetDir .*\n.*destCNIBinDir/);
    const leftovers = { "net.d/ZZZ-linkerd-cni-kubeconfig": "", "cni bin/linkerd-cni": "" };
    assert.equal(onStart(leftovers), onStart({}));
    assert.match(onStart({ "net.d/10-pods.conflist": "" }), /^A node has no CNI plugins in \/cni bin.*\n$/);
  });

  it("is ready only while the configuration in force calls the plugin", () => {
    assert.equal(onProbe(INSTALLED) + onProbe({ ...INSTALLED, "net.d/99-unused.conf": chain("ptp") }), "");
    const { "cni bin/linkerd-cni": _, ...noProgram } = INSTALLED;
    const displaced = { ...INSTALLED, "net.d/05-cilium.conflist": chain("cilium-cni") };
    for (const files of [{}, FRESH, noProgram, displaced, { "cni bin/linkerd-cni": "" }])
      assert.match(onProbe(files), /does not call Linkerd's plugin/);
  });

  it("checks after the user's own init containers, and keeps a chart's own probe", () => {
    const spec = checkedPod({ ...installer, readinessProbe: "own" }, { initContainers: [{ name: "wait" }] });
    assert.deepEqual(
      [...spec.initContainers.map(({ name }) => name), spec.containers[0].readinessProbe],
      ["wait", "check-folders", "own"],
    );
  });

  it("has its lasting faults told, and not those that have passed", () => {
    const lastState = { terminated: { message: "wrong folder\n" } };
    const pod = (ready) => ({
      metadata: { uid: "now" },
      status: { initContainerStatuses: [{ name: initContainers[0].name, ready, lastState }] },
    });
    const probe = (uid, count) => ({ reason: "Unhealthy", message: "not called", involvedObject: { uid }, count });
    assert.deepEqual(pluginFaults([pod(false)], [probe("now", 6)]), ["wrong folder", "not called"]);
    assert.deepEqual(pluginFaults([pod(true), { metadata: { uid: "new" } }], [probe("now", 1), probe("gone", 9)]), []);
  });

  it("runs no shell in an image that may have none", () => {
    assert.deepEqual(checkedPod({ name: "install-cni" }), { containers: [{ name: "install-cni" }] });
  });
});
