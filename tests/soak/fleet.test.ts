import assert from "node:assert/strict";
import { once } from "node:events";
import * as fs from "node:fs";
import * as net from "node:net";
import * as path from "node:path";
import { pipeline } from "node:stream";
import { setTimeout as sleep } from "node:timers/promises";
import fc from "fast-check";
import * as YAML from "yaml";
import { exitStatus } from "../../sandbox/processes";
import { useSandbox } from "../e2e/support";
import { SMALL_CHARTS, withCharts } from "../e2e/support/charts";
import * as mesh from "../e2e/support/mesh";
import { createWorkload, MESHWRIGHT, meshwright } from "../e2e/support/meshwright";
import { watchTrust } from "../e2e/support/trust-watch";

const NAMES = ["east", "west", "north"];
const ROTATE = `rotate --yes --poll-seconds 3 ${["trust", ...NAMES].map((name) => `--stack ${name}`).join(" ")}`;
const KILLS = 10;

/** As in the manual: one project, whose stack `trust` holds the roots. */
const PROGRAM = `
  const { roots, rotation = { automatic: true } } = require("./edit.json")[pulumi.getStack()];
  if (pulumi.getStack() === "trust") {
    const { certPems, privateKeyPems } = new linkerd.CertificateAuthorities("anchors", roots);
    Object.assign(exports, { certPems, privateKeyPems });
  } else {
    const trust = new pulumi.StackReference("organization/fleet/trust");
    const [certPems, keys] = ["certPems", "privateKeyPems"].map((name) => trust.requireOutput(name));
    const authorities = Object.fromEntries(Object.entries(roots.authorities).map(([name, root]) =>
      [name, { ...root, certPem: certPems[name], privateKeyPem: keys[name] }]));
    const kubeconfig = pulumi.secret(require("fs").readFileSync("kubeconfig", "utf8"));
    const peers = Object.fromEntries(${JSON.stringify(NAMES)}.map((context) => [context, { kubeconfig, context }]));
    const provider = new k8s.Provider("cluster", { kubeconfig, context: pulumi.getStack() });
    exports.rotation = new linkerd.Mesh("mesh", {
      ...${JSON.stringify(withCharts(SMALL_CHARTS, { controllerReplicas: 1 }))},
      propagationSeconds: 2,
      trustAnchors: { ...roots, authorities },
      rotation: { ...rotation, peers },
    }, { provider }).rotation;
  }`;

/** A way to an API server that can be cut. */
async function relayTo(server) {
  const sockets = new Set<net.Socket>();
  const listener = net.createServer((socket) => {
    if (relay.isDown) return socket.destroy();
    sockets.add(socket.on("close", () => sockets.delete(socket)));
    pipeline(socket, net.connect(Number(new URL(server).port), "127.0.0.1"), socket, () => {});
  });
  await once(listener.listen(0, "127.0.0.1").unref(), "listening");
  const relay = {
    isDown: false,
    server: `https://127.0.0.1:${listener.address().port}`,
    cut: () => ((relay.isDown = true), sockets.forEach((socket) => socket.destroy())),
  };
  return relay;
}

describe("three clusters on one anchor", function () {
  this.timeout(0).bail(true);
  const sandboxes = Object.fromEntries(
    NAMES.map((name) => [name, useSandbox({ realInjector: false, secretDelayMs: 1000 })]),
  );
  const watching = new AbortController();
  const relays = {};
  let project, trust;
  const inProject = () => ({ cwd: project.dir });
  const up = (name) => project.pulumi("up", "--yes", "--skip-preview", "--stack", name);
  const bundleIn = async (name) => (await sandboxes[name]().api.get(mesh.PATHS.trustRoots)).data["ca-bundle.crt"];

  /** The same for every stack, but for those in `others`. */
  function edit(all, others = {}) {
    const stacks = { ...Object.fromEntries(["trust", ...NAMES].map((name) => [name, all])), ...others };
    fs.writeFileSync(path.join(project.dir, "edit.json"), JSON.stringify(stacks));
  }
  const replacing = (old, next) => ({ roots: { authorities: { [old]: { retire: true }, [next]: {} }, signer: next } });

  async function assertOnlyTrusted(name) {
    const { certPems } = JSON.parse((await project.succeed("stack", "output", "--json", "--stack", "trust")).stdout);
    assert.deepEqual([...trust.seen.breaches], []);
    assert.deepEqual([...trust.held(), ...(await Promise.all(NAMES.map(bundleIn)))], Array(4).fill(certPems[name]));
    console.log(`      no breach in ${trust.seen.moments} changes`);
    trust.seen.moments = 0;
  }

  before(async () => {
    const config = { apiVersion: "v1", kind: "Config", clusters: [], users: [], contexts: [] };
    for (const name of NAMES) {
      const { clusters, users } = YAML.parse(fs.readFileSync(sandboxes[name]().kubeconfig, "utf8"));
      relays[name] = await relayTo(clusters[0].cluster.server);
      config.clusters.push({ name, cluster: { ...clusters[0].cluster, server: relays[name].server } });
      config.users.push({ ...users[0], name });
      config.contexts.push({ name, context: { cluster: name, user: name } });
    }
    const files = { kubeconfig: YAML.stringify(config) };
    project = await mesh.programStack(sandboxes.east(), PROGRAM, { project: "fleet", stack: "trust", files });
    edit({ roots: { authorities: { first: {} } } });
    await project.up("--skip-preview");
    for (const name of NAMES) {
      const sandbox = sandboxes[name]();
      fs.copyFileSync(project.file, project.file.replace(/trust(?=\.yaml$)/, name));
      await project.succeed("stack", "init", "--no-select", name);
      await project.up("--skip-preview", "--stack", name);
      await sandbox.createNamespace("apps");
      await sandbox.webhooks.addServices("linkerd");
      await mesh.untilInjecting(sandbox);
      await createWorkload(sandbox, "Deployment", "web", { replicas: 2 });
      await createWorkload(sandbox, "StatefulSet", "db");
    }
    trust = await watchTrust(Object.fromEntries(NAMES.map((name) => [name, sandboxes[name]()])), watching.signal);
  });
  after(() => watching.abort());

  it("go from the old root to the new with one edit and one command", async () => {
    edit(replacing("first", "second"));
    const { code, output } = await meshwright(sandboxes.east(), ROTATE, inProject());
    assert.equal(code, 0, output);
    await assertOnlyTrusted("second");

    const contexts = NAMES.map((name) => `--context ${name}`).join(" ");
    assert.equal(
      (await meshwright(sandboxes.east(), `status --kubeconfig kubeconfig ${contexts}`, inProject())).code,
      0,
    );
    assert.match((await project.succeed("stack", "--show-name")).stdout, /trust/);
    assert.deepEqual(await mesh.plannedChanges(project, "--stack", "west"), []);
    assert.doesNotMatch(
      (await project.succeed("stack", "export", "--stack", "west")).stdout,
      /certificate-authority-data|PRIVATE KEY/,
    );
  });

  it(`do so with the command and all that it started killed at ${KILLS} random points`, async () => {
    edit(replacing("second", "third"));
    // Each run starts over with the first stack, so later runs get further before they are killed.
    const points = fc.sample(fc.tuple(fc.nat(1), fc.nat(9000)), {
      seed: Number(process.env.SEED ?? 20),
      numRuns: KILLS,
    });
    for (const [index, [more, delay]] of points.entries()) {
      const child = sandboxes.east().spawn(process.execPath, [MESHWRIGHT, ...ROTATE.split(" ")], inProject());
      let output = "";
      const marks = () => output.match(/pulumi up|restarting/g)?.length ?? 0;
      const reached = new Promise((resolve) =>
        child.stderr.on("data", (text) => ((output += text), marks() > index + more && resolve(undefined))),
      );
      const exit = exitStatus(child);
      await Promise.race([reached.then(() => sleep(/restarting.*\n$/.test(output) ? delay / 10 : delay)), exit]);
      child.kill("SIGKILL");
      assert.equal(await exit, 137, output);
      // It never cancels a lock. This is what it advises for one that a killed update has left.
      for (const name of ["trust", ...NAMES]) await project.succeed("cancel", "--yes", "--stack", name);
      console.log(`      killed in "${output.trim().split("\n").at(-1)}"`);
    }
    const { code, output } = await meshwright(sandboxes.east(), ROTATE, inProject());
    assert.equal(code, 0, output);
    await assertOnlyTrusted("third");
  });

  it("wait for a peer that is down, and go on once it is back", async () => {
    edit(replacing("third", "fourth"));
    const child = sandboxes.east().spawn(process.execPath, [MESHWRIGHT, ...ROTATE.split(" ")], inProject());
    let output = "";
    const issuer = async () => (await mesh.secretData(sandboxes.east(), mesh.PATHS.issuer))["tls.crt"];
    const before = await issuer();
    const until = (pattern) =>
      Promise.race([
        exit,
        new Promise((resolve) => child.stderr.on("data", () => pattern.test(output) && resolve(undefined))),
      ]);
    child.stderr.on("data", (text) => (output += text));
    const exit = exitStatus(child);

    await until(/north: \[\d+\/\d+\] StatefulSet.* restarted/);
    relays.north.cut();
    await until(/safe for the peer "north": it cannot be read/);
    assert.equal(await issuer(), before, output);
    relays.north.isDown = false;
    assert.equal(await exit, 0, output);
    await assertOnlyTrusted("fourth");
  });

  it("refuse by hand what a peer is not ready for, and pass once the refusal's advice is followed", async () => {
    const byHand = (signer, ...names) => ({
      rotation: {},
      roots: { signer, authorities: Object.fromEntries(names.map((name) => [name, {}])) },
    });
    const [before, added, signing] = [
      byHand("fourth", "fourth"),
      byHand("fourth", "fourth", "fifth"),
      byHand("fifth", "fourth", "fifth"),
    ];
    const restart = async () => {
      const flags = `--yes --propagation-seconds 2 --kubeconfig kubeconfig ${NAMES.map((name) => `--context ${name}`).join(" ")}`;
      assert.equal((await meshwright(sandboxes.east(), `restart ${flags}`, inProject())).code, 0);
    };
    edit(added);
    for (const name of ["trust", "east", "west"]) assert.equal((await up(name)).code, 0);
    await restart();
    edit(added, { east: signing });
    assert.match(
      (await up("east")).output,
      /rotation.peers.north: "fifth" cannot sign yet.*missing from .* Update its stack first/s,
    );
    assert.equal((await up("north")).code, 0);
    assert.match((await up("east")).output, /peer "north", 3 pods must restart.*rollout restart deployment\/web/s);
    await restart();

    // Each of these is safe alone.
    edit(added, { east: signing, west: before });
    const results = await Promise.all([up("east"), up("west")]);
    assert.ok(results.some(({ code }) => code !== 0));
    assert.match(results.map(({ output }) => output).join(), /rotation.peers.(east|west): /);
    assert.deepEqual([...trust.seen.breaches], []);
  });
});
