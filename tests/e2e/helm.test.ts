import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";
import { merged } from "../support/memory/cluster";
import * as pki from "../support/pki";
import { repoStack, useSandbox } from "./support";
import { REAL_CHARTS, SMALL_CHARTS, withCharts } from "./support/charts";
import { helmInstall } from "./support/helm";
import * as mesh from "./support/mesh";

const charts = REAL_CHARTS ?? SMALL_CHARTS;
const KINDS =
  "all,secrets,configmaps,serviceaccounts,roles,rolebindings,pdb,clusterroles,clusterrolebindings,crds,mutatingwebhookconfigurations,validatingwebhookconfigurations";

async function succeed(sandbox, command, ...args) {
  const { code, output, stdout } = await sandbox.run(command, args);
  assert.equal(code, 0, output);
  return stdout;
}

async function runHelmInstall(sandbox, values) {
  await helmInstall(sandbox, charts, values);
  await sandbox.createNamespace("apps");
  await mesh.untilInjecting(sandbox);
}

describe("adopting a Helm install", () => {
  const sandbox = useSandbox({ secretDelayMs: 1000 });
  const checks = mesh.linkerdChecks(sandbox);
  let stack, anchor, uids;

  /** The UID of each object that Helm made. The provider rewrites a CRD whole, so later only its name tells. */
  async function helmUids() {
    const { items } = JSON.parse(await succeed(sandbox(), "kubectl", "get", KINDS, "-n", "linkerd", "-o", "json"));
    const id = ({ kind, metadata }) => `${kind} ${metadata.name}`;
    const byHelm = ({ kind, metadata }) => kind !== "ReplicaSet" && metadata.annotations?.["meta.helm.sh/release-name"];
    const made = items.filter((object) => (uids ? id(object) in uids : byHelm(object)));
    return Object.fromEntries(made.map((object) => [id(object), object.metadata.uid]));
  }

  before(async () => {
    anchor = await pki.root();
    const values = { webhookFailurePolicy: "Fail", identity: { issuer: { issuanceLifetime: "12h" } } };
    await runHelmInstall(sandbox(), merged(await pki.chartIdentity(anchor), values));
    uids = await helmUids();
    stack = await repoStack(sandbox(), "prod", { ...withCharts(charts), propagationSeconds: 2 });
  });

  it("without adopt, reports the objects before anything changes", async () => {
    const output = await mesh.refused(sandbox(), stack, "up", "--yes", "--skip-preview");
    assert.match(output, /Namespace linkerd: exists already/);
    assert.match(
      output,
      /ConfigMap linkerd\/linkerd-config: exists already, made by the Helm release linkerd-control-plane/,
    );
  });

  it("refuses to change the root or the trust domain", async () => {
    stack.configure({ adopt: true, trustDomain: "example.test" });
    const output = await mesh.refused(sandbox(), stack);
    assert.match(output, /trustAnchors.authorities: this update would add "initial"[^]*supply its roots/);
    assert.match(output, /trustDomain: .* the running proxies use "cluster.local"/);
  });

  it("refuses to drop a setting that the args do not state", async () => {
    stack.configure({ trustDomain: undefined, ...withCharts(charts, { identity: { issuer: {} } }) });
    assert.match(
      await mesh.refused(sandbox(), stack, "preview"),
      /values.identity.issuer.issuanceLifetime: runs as "12h"/,
    );
    stack.configure(withCharts(charts, { identity: { issuer: { issuanceLifetime: "12h" } } }));
  });

  it("with the root supplied, keeps every object and refuses no pod", async () => {
    stack.configure({
      adopt: true,
      trustDomain: undefined,
      trustAnchors: { authorities: { existing: { certPem: anchor.certPem } } },
    });
    const setKey = ["config", "set", "--path", "--secret", "trustAnchors.authorities.existing.privateKeyPem"];
    assert.equal((await sandbox().run("pulumi", setKey, { cwd: stack.dir, input: anchor.privateKeyPem })).code, 0);
    const { refusals, injected, total } = await mesh.admittingDuring(sandbox(), async () => {
      assert.doesNotMatch((await stack.up()).output, /in clear/);
      await sleep(2000);
    });
    assert.deepEqual(refusals, []);
    assert.equal(injected, total);

    assert.deepEqual(await sandbox().api.list("/api/v1/secrets?labelSelector=owner%3Dhelm"), []);
    assert.deepEqual(Object.keys((await sandbox().api.get(mesh.PATHS.issuer)).data), ["ca.crt", "tls.crt", "tls.key"]);
    assert.ok(Object.keys(uids).length >= 16);
    assert.deepEqual(await helmUids(), uids);
    assert.equal((await sandbox().api.get(mesh.PATHS.trustRoots)).data["ca-bundle.crt"], anchor.certPem.trim());
    assert.deepEqual(await mesh.plannedChanges(stack), []);
    const state = await stack.exportState();
    assert.doesNotMatch(JSON.stringify(state), /PRIVATE KEY|UFJJVkFURSBLRV|BSSVZBVEUgS0VZ|QUklWQVRFIEtFW/);
    // The preview above catches a stale copy of these only when the provider loses a race.
    const headless = state.deployment.resources.filter(({ outputs }) => outputs?.spec?.clusterIP === "None");
    assert.deepEqual(
      headless.map(({ outputs }) => outputs.metadata.annotations["pulumi.com/skipAwait"]),
      Array(3).fill("true"),
    );
    await checks.take();
  });

  it("drops the chart's own webhook certificates once adopt is removed", async () => {
    assert.match((await stack.outputs()).nextStep, /remove adopt/);
    stack.configure({ adopt: undefined });
    const { refusals } = await mesh.admittingDuring(sandbox(), () => stack.up("--skip-preview"));
    assert.deepEqual(refusals, []);
    const [{ clientConfig }] = (await sandbox().api.get(mesh.PATHS.injector)).webhooks;
    assert.equal(mesh.certificatesOf(mesh.decode(clientConfig.caBundle)).length, 1);
    assert.deepEqual(await helmUids(), uids);
  });

  it("leaves the namespace, which it did not create, on destroy", async () => {
    await stack.destroy("--skip-preview");
    assert.equal(await sandbox().api.get(mesh.PATHS.injector), undefined);
    assert.equal((await sandbox().api.get(mesh.PATHS.namespace)).status.phase, "Active");
  });

  checks.verdict();
});

describe("a chart that is installed elsewhere", () => {
  const sandbox = useSandbox();
  const checks = mesh.linkerdChecks(sandbox);

  it("needs only helmValues, and can own the webhook configurations", async () => {
    const stack = await repoStack(sandbox(), "prod", {
      ...mesh.NO_CONTROL_PLANE,
      linkerdVersion: charts.linkerdVersion,
      webhooks: {
        enabled: false,
        proxyInjector: { namespaceSelector: { matchExpressions: [{ key: "legacy", operator: "DoesNotExist" }] } },
      },
    });
    await stack.up("--skip-preview");
    assert.equal(await sandbox().api.get(mesh.PATHS.injector), undefined);

    await runHelmInstall(sandbox(), (await stack.outputs()).helmValues);
    const [{ failurePolicy, namespaceSelector }] = (await sandbox().api.get(mesh.PATHS.injector)).webhooks;
    assert.equal(failurePolicy, "Fail");
    assert.deepEqual(
      namespaceSelector.matchExpressions.map(({ key }) => key),
      [mesh.EXEMPTION_LABEL, "kubernetes.io/metadata.name", "legacy"],
    );
    await stack.preview("--expect-no-changes");
    await checks.take();
  });

  checks.verdict();
});
