import assert from "node:assert/strict";
import * as fs from "node:fs";
import * as path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import * as YAML from "yaml";
import { eventually } from "../e2e/support";
import { REAL_CHARTS, realRelease } from "../e2e/support/charts";
import { programStack } from "../e2e/support/mesh";
import { meshwright } from "../e2e/support/meshwright";
import { openLiveCluster } from "./cluster";
import { PROPAGATION_SECONDS, VALUES } from "./mesh";
import { NAMESPACE, Traffic } from "./traffic";

const { LIVE_KUBECONFIG, LIVE_PEER_KUBECONFIG } = process.env;
const OLDER = realRelease("edge-25.10.7");
/** East calls west through west's gateway, and west calls east's pods directly. */
const CLUSTERS = {
  east: { file: LIVE_KUBECONFIG, other: "west", mode: "gateway", exported: "remote-discovery" },
  west: { file: LIVE_PEER_KUBECONFIG, other: "east", mode: "flat", exported: "true" },
};
const NAMES = Object.keys(CLUSTERS);

const PROGRAM = `
  const { roots, release: { charts, linkerdVersion }, isLinked } = require("./edit.json");
  const name = pulumi.getStack();
  if (name === "trust") {
    const { certPems, privateKeyPems } = new linkerd.CertificateAuthorities("anchors", roots);
    Object.assign(exports, { certPems, privateKeyPems });
  } else {
    const { other, mode } = ${JSON.stringify(CLUSTERS)}[name];
    const trust = new pulumi.StackReference("organization/fleet/trust");
    const [certPems, keys] = ["certPems", "privateKeyPems"].map((name) => trust.requireOutput(name));
    const authorities = Object.fromEntries(Object.entries(roots.authorities).map(([name, root]) =>
      [name, { ...root, certPem: certPems[name], privateKeyPem: keys[name] }]));
    const kubeconfig = pulumi.secret(require("fs").readFileSync("kubeconfig", "utf8"));
    const remote = { kubeconfig, context: other };
    const provider = new k8s.Provider("cluster", { kubeconfig, context: name });
    const controllers = [{ link: { ref: { name: other } }, gateway: { enabled: mode === "gateway" } }];
    const mesh = new linkerd.Mesh("mesh", {
      linkerdVersion,
      controlPlane: { charts, values: ${JSON.stringify(VALUES)} },
      extensions: { multicluster: { values: { controllers, gateway: { enabled: mode !== "gateway" } } } },
      propagationSeconds: ${PROPAGATION_SECONDS},
      deletionProtection: false,
      trustAnchors: { ...roots, authorities },
      rotation: { automatic: true, peers: { [other]: remote } },
    }, { provider });
    if (isLinked) new linkerd.ClusterLink("link", { clusterName: other, remote, mode }, { provider, dependsOn: mesh });
  }`;

(LIVE_KUBECONFIG && LIVE_PEER_KUBECONFIG && REAL_CHARTS && OLDER ? describe : describe.skip)(
  "two linked clusters under traffic (needs LIVE_KUBECONFIG, LIVE_PEER_KUBECONFIG, LINKERD_CHARTS and LINKERD_RELEASES)",
  function () {
    this.timeout(45 * 60_000).bail(true);
    const [clusters, traffic] = [{}, {}];
    const settings = { roots: { authorities: { first: {} } }, release: OLDER };
    let project;
    const edit = (change) =>
      fs.writeFileSync(path.join(project.dir, "edit.json"), JSON.stringify(Object.assign(settings, change)));
    const up = (name) => project.up("--skip-preview", "--stack", name);
    const command = async (args) => {
      const { code, output } = await meshwright(clusters.east, args, { cwd: project.dir });
      assert.equal(code, 0, output);
    };
    const inBoth = `--kubeconfig kubeconfig ${NAMES.map((name) => `--context ${name}`).join(" ")}`;

    async function assertNoRequestFails(work) {
      let isRunning = true;
      const working = work().finally(() => (isRunning = false));
      const following = async () => {
        for (; isRunning; await sleep(2000)) for (const name of NAMES) await traffic[name].follow();
      };
      await Promise.all([working, following()]);
      const taken = await Promise.all(NAMES.map((name) => traffic[name].take()));
      for (const [index, { total, failures }] of taken.entries())
        console.log(`      ${CLUSTERS[NAMES[index]].mode}: ${failures.length} of ${total} requests failed`);
      assert.deepEqual(
        taken.map(({ failures }) => failures),
        [[], []],
      );
    }

    before(async () => {
      const config = { apiVersion: "v1", kind: "Config", clusters: [], users: [], contexts: [] };
      for (const name of NAMES) {
        clusters[name] = await openLiveCluster(CLUSTERS[name].file);
        traffic[name] = new Traffic(clusters[name]);
        const own = YAML.parse(fs.readFileSync(clusters[name].kubeconfig, "utf8"));
        for (const list of ["clusters", "users"]) config[list].push({ ...own[list][0], name });
        config.contexts.push({ name, context: { cluster: name, user: name } });
      }
      const files = { kubeconfig: YAML.stringify(config) };
      project = await programStack(clusters.east, PROGRAM, { project: "fleet", stack: "trust", files });
      for (const name of NAMES) {
        fs.copyFileSync(project.file, project.file.replace(/trust(?=\.yaml$)/, name));
        await project.succeed("stack", "init", "--no-select", name);
      }
    });

    after(async () => {
      try {
        for (const name of project ? NAMES : []) {
          await clusters[name].kubectl(`delete namespace ${NAMESPACE} --ignore-not-found`);
          await project.succeed("destroy", "--yes", "--skip-preview", "--stack", name);
        }
      } finally {
        for (const cluster of Object.values(clusters)) await cluster.stop();
      }
    });

    it("carry requests both ways, through a gateway and without one", async () => {
      edit({});
      for (const name of ["trust", ...NAMES]) await up(name);
      edit({ isLinked: true });
      for (const name of NAMES) {
        await traffic[name].startServer({}, { "mirror.linkerd.io/exported": CLUSTERS[name].exported });
        await up(name);
      }
      for (const name of NAMES) {
        const mirror = `server-${CLUSTERS[name].other}`;
        await eventually(() => clusters[name].kubectl(`-n ${NAMESPACE} get service ${mirror}`), 180_000);
        await traffic[name].startClient({}, mirror);
        // A mirror has no endpoints until its gateway has answered a probe.
        await eventually(async () => (await traffic[name].take()).failures.length === 0, 180_000);
      }
      await assertNoRequestFails(() => command(`status ${inBoth}`));
    });

    it("fail no request through an upgrade from 2.19, one cluster at a time", () =>
      assertNoRequestFails(async () => {
        edit({ release: REAL_CHARTS });
        for (const name of NAMES) {
          await up(name);
          await traffic[name].settled("linkerd");
          await traffic[name].restart("server", "client");
          for (const { metadata } of await traffic[name].pods(NAMESPACE))
            assert.equal(metadata.annotations["linkerd.io/proxy-version"], REAL_CHARTS.linkerdVersion);
        }
      }));

    it("fail no request while meshwright rotate replaces their root", () =>
      assertNoRequestFails(async () => {
        edit({ roots: { authorities: { first: { retire: true }, second: {} }, signer: "second" } });
        await command(`rotate --yes --stack trust ${NAMES.map((name) => `--stack ${name}`).join(" ")}`);
        const { certPems } = await project.outputs();
        for (const { kubectl } of Object.values(clusters)) {
          const { data } = JSON.parse(await kubectl("-n linkerd get configmap linkerd-identity-trust-roots -o json"));
          assert.equal(data["ca-bundle.crt"], certPems.second);
        }
        await command(`status ${inBoth}`);
      }));
  },
);
