import assert from "node:assert/strict";
import { RESTART_ANNOTATION } from "../../core/kubernetes/rollout";
import { METRICS } from "../../core/linkerd/alerts";
import { eventually, repoStack, useSandbox } from "./support";
import { SMALL_CHARTS, withCharts } from "./support/charts";
import * as mesh from "./support/mesh";
import { ALERTS, asJson, createWorkload, meshwright, serveAlerts, workloadPath } from "./support/meshwright";
import { RETIRING } from "./support/rotation";
import { watchTrust } from "./support/trust-watch";

describe("an automatic rotation of the repository's prod stack", () => {
  const sandbox = useSandbox({ realInjector: false });
  const watching = new AbortController();
  let stack, trust, first;
  const rotate = (flags = "") =>
    meshwright(sandbox(), `rotate --stack prod --poll-seconds 1${flags}`, { cwd: stack.dir });
  const alerts = async () => (await sandbox().api.get(ALERTS)).spec.groups[0].rules.map(({ alert }) => alert);

  before(async () => {
    await serveAlerts(sandbox());
    stack = await repoStack(sandbox(), "prod", {
      ...withCharts(SMALL_CHARTS, { controllerReplicas: 1 }),
      propagationSeconds: 1,
      alerts: { labels: { release: "monitoring" } },
    });
    await stack.up("--skip-preview");
    await sandbox().createNamespace("apps");
    await sandbox().webhooks.addServices("linkerd");
    await mesh.untilInjecting(sandbox());
    await createWorkload(sandbox(), "Deployment", "web");
    first = await stack.outputs();
    trust = await watchTrust({ prod: sandbox() }, watching.signal);
  });
  after(() => watching.abort());

  it("starts from a mesh that is well, and has its alerts", async () => {
    const { code, output } = await meshwright(sandbox(), "status");
    assert.equal(code, 0, output);
    assert.match(output, /trust anchor .*issuer .*webhook CA .*proxy-injector .*All is well/s);
    assert.deepEqual(first.rotation.trustAnchors, { done: true, phase: "steady", blockers: [] });
    assert.equal((await sandbox().api.get(ALERTS)).metadata.labels.release, "monitoring");
    assert.ok(!(await alerts()).includes("LinkerdRotationStalled"));
  });

  it("names the cause, and changes nothing, for a wrong stack or half an edit", async () => {
    const wrong = await meshwright(sandbox(), "rotate --stack prd --yes", { cwd: stack.dir });
    assert.equal(wrong.code, 2);
    assert.match(wrong.output, /There is no stack "prd"/);
    stack.configure({ trustAnchors: RETIRING });
    const { code, output } = await rotate(" --yes");
    assert.equal(code, 1);
    assert.match(output, /The update of prod fails:.*initial.retire: needs rotation.automatic/s);
  });

  it("takes only the first step in the update after the edit, and says what it waits for", async () => {
    stack.configure({ rotation: { automatic: true }, trustAnchors: RETIRING, webhookAuthorities: RETIRING });
    await stack.up("--skip-preview");
    const { rotation, trustAnchorsPem, nextStep } = await stack.outputs();
    assert.equal(mesh.certificatesOf(trustAnchorsPem).length, 2);
    assert.deepEqual(rotation.webhookAuthorities, { done: false, phase: "added", blockers: [] });
    assert.deepEqual(
      rotation.trustAnchors.blockers.map(({ kind, workloads }) => workloads ?? kind),
      ["wait", ["Deployment/apps/web"]],
    );
    assert.match(nextStep, /Step 1 of 3 is done, and "initial" signs.*1 pod must restart/);
    assert.ok((await alerts()).includes("LinkerdRotationStalled"));

    const status = await asJson(sandbox(), "status --propagation-seconds 1");
    assert.equal(status.code, 1);
    assert.deepEqual(status.rotation.trustAnchors, { phase: "added" });
    assert.deepEqual(
      status.workloads.map(({ name }) => name),
      ["web"],
    );
  });

  it("renews under the old root while it is held up, also by a peer that cannot be read", async () => {
    const issuer = async () => (await mesh.secretData(sandbox(), mesh.PATHS.issuer))["tls.crt"];
    const before = await issuer();
    await mesh.moveEnd(stack, "LocallySignedCert", 1);
    stack.configure({ rotation: { automatic: true, peers: { west: { context: "gone" } } } });
    await stack.up("--skip-preview");
    assert.notEqual(await issuer(), before);
    assert.ok(mesh.certificatesOf(await issuer())[0].verify(mesh.certificatesOf(first.trustAnchorsPem)[0].publicKey));
    const { blockers } = (await stack.outputs()).rotation.trustAnchors;
    assert.match(blockers.find(({ peer }) => peer === "west").message, /no context "gone"/);
  });

  it("goes to the end with one command, and at no moment does a pod reject an issuer", async () => {
    // A list of peers may name the cluster itself.
    stack.configure({ rotation: { automatic: true, peers: { self: { context: sandbox().context } } } });
    const { code, output } = await rotate(" --yes");
    assert.equal(code, 0, output);
    assert.match(output, /prod +mesh +steady +steady\nEvery rotation is done/);

    const last = await stack.outputs();
    for (const bundle of ["trustAnchorsPem", "webhookCaBundlePem"]) assert.ok(!last[bundle].includes(first[bundle]));
    const intent = (await sandbox().api.get(mesh.PATHS.trustRoots)).metadata.annotations[
      "linkerd.meshwright.io/intent"
    ];
    const fingerprints = [last, first].map(
      ({ trustAnchorsPem }) => mesh.certificatesOf(trustAnchorsPem)[0].fingerprint256,
    );
    assert.equal(intent, fingerprints.join().replaceAll(":", "").toLowerCase());
    assert.deepEqual(trust.held(), [last.trustAnchorsPem]);
    assert.deepEqual([...trust.seen.breaches], []);
    assert.equal((await meshwright(sandbox(), "status")).code, 0);
    assert.ok(!(await alerts()).includes("LinkerdRotationStalled"));
  });

  it("alerts on the metrics by which the API server counts a webhook's failed calls", async () => {
    sandbox().webhooks.stop();
    await sandbox().admit("apps");
    const policy = (value) =>
      sandbox().api.request(
        "PATCH",
        mesh.PATHS.injector,
        [{ op: "replace", path: "/webhooks/0/failurePolicy", value }],
        { contentType: "application/json-patch+json" },
      );
    await policy("Ignore");
    await eventually(async () => (await sandbox().admit("apps")).allowed);
    await policy("Fail");
    sandbox().webhooks.start();
    const metrics = await sandbox().api.get("/metrics");
    const name = 'name="linkerd-proxy-injector.linkerd.io"';
    assert.match(metrics, RegExp(`^${METRICS.webhookRejections}{error_type="calling_webhook_error",${name}`, "m"));
    assert.match(metrics, RegExp(`^${METRICS.webhookFailOpens}{${name}`, "m"));
  });

  it("then changes nothing, and has let go of the old roots' keys", async () => {
    const { template } = (await sandbox().api.get(workloadPath("Deployment", "linkerd-identity", "linkerd"))).spec;
    assert.ok(template.metadata.annotations[RESTART_ANNOTATION], "no workload of the stack's was restarted");
    assert.deepEqual(await mesh.plannedChanges(stack), []);
    assert.deepEqual(await mesh.plannedChanges(stack, "--refresh"), []);
    assert.doesNotMatch(
      JSON.stringify((await stack.exportState()).deployment.resources.map(({ urn }) => urn)),
      /initial/,
    );
  });
});
