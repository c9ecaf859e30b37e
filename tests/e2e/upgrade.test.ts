import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { builtCommit, findCommit } from "../../sandbox/toolchain/releases";
import { PACKS, repoStack, ROOT, useSandbox } from "./support";
import { SMALL_CHARTS, withCharts } from "./support/charts";
import { runWith } from "./support/checkout";
import { killUpdate } from "./support/kill";
import * as mesh from "./support/mesh";
import { ADDED, RETIRING } from "./support/rotation";

const CHARTS = withCharts(SMALL_CHARTS);
/** Such a stack deletes each CRD that its program drops. */
const PLAIN = { ...CHARTS, controlPlane: { ...CHARTS.controlPlane, retainCrds: false }, highAvailability: true };
const PROFILES = "/apis/linkerd.io/v1alpha2/namespaces/default/serviceprofiles";
const ROUTES = "/apis/gateway.networking.k8s.io/v1/namespaces/default/httproutes";
const EXTENDED = { ...CHARTS, extensions: { viz: {}, cni: {} }, webhookAuthorities: ADDED };
/** One update adds a trust anchor and switches the webhooks' signer. The hour then holds up both next steps. */
const ROTATING = {
  propagationSeconds: 3600,
  rotation: { automatic: true },
  trustAnchors: RETIRING,
  webhookAuthorities: RETIRING,
};

const digest = (value) => createHash("sha256").update(JSON.stringify(value)).digest("hex");

/** What must outlast the update, by name: each resource, each key and certificate, and each object in the cluster. */
async function lasting(sandbox, stack) {
  const { resources } = (await stack.exportState({ showSecrets: true })).deployment;
  const found = {};
  for (const { urn, id, type, outputs } of resources) {
    const { privateKeyPem, certPem, keepers } = outputs ?? {};
    found[urn] = /^(tls|random):/.test(type) ? digest([id, privateKeyPem, certPem, keepers]) : "in the state";
  }
  const kinds = [
    "namespaces,configmaps,secrets,services,deployments,daemonsets,poddisruptionbudgets,crds,apiservices",
    "serviceprofiles,httproutes",
    "clusterroles,clusterrolebindings,mutatingwebhookconfigurations,validatingwebhookconfigurations",
  ];
  const { code, stdout, output } = await sandbox.run("kubectl", ["get", kinds.join(), "-A", "-o", "json"]);
  assert.equal(code, 0, output);
  for (const { kind, metadata, data } of JSON.parse(stdout).items) {
    const name = `${kind} ${metadata.namespace ?? ""}/${metadata.name}`;
    found[name] = metadata.uid;
    if (kind === "Secret" || data?.["ca-bundle.crt"]) found[`${name} data`] = digest(data);
  }
  const { trustAnchorsPem, webhookCaBundlePem, expiries } = resources[0].outputs;
  return { ...found, trustAnchorsPem, webhookCaBundlePem, ...expiries };
}

/** Deploys the dev stack from a commit, with one update for each set of settings, and then from the checkout. */
function describeUpgrade(revision, what, edits, { flags = [], check, killAt = [] } = {}) {
  describe(`${what} that was deployed from the commit ${revision} (needs that commit in Git)`, () => {
    let build;
    before("build the commit", async function () {
      const hash = await findCommit(revision);
      if (!hash && revision !== process.env.UPGRADE_FROM) this.skip();
      assert.ok(hash, `UPGRADE_FROM names ${revision}, which is no commit of this repository.`);
      build = await builtCommit(hash);
    });
    const sandbox = useSandbox({ realInjector: false });

    it("updates with nothing replaced or lost, and then has no change left, and is protected", async () => {
      const stack = await repoStack(sandbox(), "dev");
      stack.configure({ deletionProtection: undefined });
      runWith(stack, build);
      for (const config of edits) {
        stack.configure(config);
        await stack.up("--skip-preview");
      }
      const metadata = { name: "mine.default.svc.cluster.local" };
      await sandbox().api.create(PROFILES, { apiVersion: "linkerd.io/v1alpha2", kind: "ServiceProfile", metadata });
      await sandbox().api.create(ROUTES, { apiVersion: "gateway.networking.k8s.io/v1", kind: "HTTPRoute", metadata });
      const before = await lasting(sandbox(), stack);
      for (const expected of [/\$tls:index\/privateKey:PrivateKey::.*anchors-initial-key$/, /^Deployment .*podinfo$/])
        assert.ok(
          Object.keys(before).some((name) => expected.test(name)),
          `nothing is named ${expected}`,
        );

      runWith(stack, ROOT);
      for (const line of killAt) await killUpdate(sandbox(), stack, line);
      await stack.up("--skip-preview", ...flags);
      const after = await lasting(sandbox(), stack);
      assert.deepEqual(
        Object.keys(before).filter((name) => after[name] !== before[name] && !/-crds:/.test(name)),
        [],
      );
      await check?.(stack, after);
      assert.deepEqual(await mesh.plannedChanges(stack), []);
      assert.match(await mesh.refused(sandbox(), stack, "destroy", "--yes"), /is-protected-until/);
      await stack.up("--skip-preview", "--expect-no-changes");
      assert.doesNotMatch(JSON.stringify(await stack.exportState()), /openAPIV3Schema/);
      assert.ok(await sandbox().api.get(`${PROFILES}/${metadata.name}`));
    });
  });
}

describeUpgrade("f680f3f", "a highly available mesh", [PLAIN], { flags: PACKS });
describeUpgrade("8dd40f3", "a mesh whose update is killed twice,", [PLAIN], {
  killAt: [/crds-applied creating/, /Deployment \S+ updating/],
});

for (const revision of new Set(["8dd40f3", process.env.UPGRADE_FROM || "8dd40f3"])) {
  describeUpgrade(revision, "a mesh with viz and CNI, in mid-rotation,", [EXTENDED, ROTATING], {
    async check(stack, kept) {
      assert.ok(kept["Deployment linkerd-viz/tap"] && kept["DaemonSet linkerd-cni/linkerd-cni"]);
      const { trustAnchors, webhookAuthorities } = (await stack.outputs()).rotation;
      assert.deepEqual([trustAnchors.phase, webhookAuthorities.phase], ["added", "switched"]);
    },
  });
}
