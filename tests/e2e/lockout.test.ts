import assert from "node:assert/strict";
import * as pki from "../support/pki";
import { useSandbox } from "./support";
import * as mesh from "./support/mesh";
import { addMeshedPod, followCommands, meshProgram, UP } from "./support/running";

const CONFIGURATIONS = "/apis/admissionregistration.k8s.io/v1/mutatingwebhookconfigurations";
const INJECTOR = "/apis/apps/v1/namespaces/linkerd/deployments/linkerd-proxy-injector";

describe("a highly available mesh", () => {
  const sandbox = useSandbox({ realInjector: false });
  let stack;
  const write = (args, more = "") => stack.write(mesh.program(meshProgram(args) + more));
  async function failed(...command) {
    const { code, output } = await stack.pulumi(...command);
    assert.notEqual(code, 0, output);
    return output;
  }
  const urns = async () =>
    (await stack.exportState()).deployment.resources
      .flatMap(({ urn }) => (/::pulumi:providers:/.test(urn) ? [] : urn))
      .sort();

  before(async () => {
    Object.assign(sandbox().webhooks, { requireBackend: true, addsServices: false });
    await sandbox().createNamespace("apps");
    stack = await mesh.programStack(sandbox(), meshProgram());
  });

  it("does not fail closed while the API server cannot reach its injector, even under --continue-on-error", async () => {
    sandbox().webhooks.stop();
    assert.match(
      await failed(...UP, "--continue-on-error"),
      /would refuse every request.*cannot be called[^]*webhooks are stopped/,
    );
    assert.deepEqual(await sandbox().api.list(CONFIGURATIONS), []);
    assert.ok((await sandbox().admit("apps")).allowed);
  });

  it("fails closed once it can, whatever another webhook, a quota and Pod Security refuse", async () => {
    const { api, webhooks } = sandbox();
    webhooks.start();
    const rules = [{ operations: ["CREATE"], apiGroups: [""], apiVersions: ["v1"], resources: ["configmaps"] }];
    const objectSelector = { matchExpressions: [{ key: "linkerd.meshwright.io/trial", operator: "Exists" }] };
    const clientConfig = { service: { name: "missing", namespace: "apps" } };
    const entry = {
      name: "deny.example.test",
      rules,
      objectSelector,
      clientConfig,
      sideEffects: "None",
      admissionReviewVersions: ["v1"],
    };
    await api.create(CONFIGURATIONS, { metadata: { name: "another" }, webhooks: [entry] });
    await api.create("/api/v1/namespaces/linkerd/resourcequotas", {
      metadata: { name: "full" },
      spec: { hard: { configmaps: "0" } },
    });
    await api.patch("/api/v1/namespaces/default", {
      metadata: { labels: { "pod-security.kubernetes.io/enforce": "restricted" } },
    });
    await stack.succeed(...UP);
    assert.equal((await api.get(mesh.PATHS.injector)).webhooks[0].failurePolicy, "Fail");
    assert.equal((await api.list(CONFIGURATIONS)).length, 2);
  });

  it("keeps its CA if the new one does not cover the server", async () => {
    const caBundle = btoa((await pki.root()).certPem);
    const swap = `({ type, props, opts }) => type.endsWith("MutatingWebhookConfiguration")
      ? { opts, props: { ...props, webhooks: pulumi.output(props.webhooks).apply(([one]) => [{ ...one, clientConfig: { ...one.clientConfig, caBundle: "${caBundle}" } }]) } }
      : undefined`;
    stack.write(mesh.program(`pulumi.runtime.registerResourceTransform(${swap}); ${meshProgram()}`));
    assert.match(
      await mesh.refused(sandbox(), stack, ...UP),
      /has a certificate that the CA bundle does not cover[^]*x509/,
    );
    assert.ok((await sandbox().admit("apps")).injected);
  });

  it("outlives a program that forgets it, and destroy", async () => {
    const before = await urns();
    stack.write("");
    for (const command of [
      [...UP, "--continue-on-error"],
      ["destroy", "--yes", "--skip-preview"],
    ])
      assert.match(await failed(...command), /is-protected-until-an-update-sets-deletionProtection-to-false/);
    await stack.succeed("destroy", "--yes", "--skip-preview", "--exclude-protected");
    assert.deepEqual(await urns(), before);
  });

  it("is no success while an object is missing or the injector does not answer, and still renews", async () => {
    write({});
    await sandbox().api.delete(mesh.PATHS.spValidator);
    assert.match(
      await failed(...UP),
      /linkerd-sp-validator-webhook-config: is missing from the cluster. Run `pulumi up --refresh`/,
    );
    await stack.succeed(...UP, "--refresh");

    const before = await mesh.secretData(sandbox(), mesh.PATHS.issuer);
    await mesh.moveEnd(stack, "LocallySignedCert", 1);
    sandbox().webhooks.stop();
    assert.match(await failed(...UP), /the proxy injector: does not work, although every change was made/);
    sandbox().webhooks.start();
    assert.notEqual((await mesh.secretData(sandbox(), mesh.PATHS.issuer))["tls.crt"], before["tls.crt"]);
  });

  it("lets its servers drain", async () => {
    const { containers } = (await sandbox().api.get(INJECTOR)).spec.template.spec;
    assert.deepEqual(
      containers.map(({ lifecycle }) => lifecycle.preStop.sleep.seconds),
      [5, 7],
    );
  });

  it("keeps what its user has put into an extension's namespace", async () => {
    await sandbox().api.delete("/api/v1/namespaces/linkerd/resourcequotas/full");
    write({ extensions: { multicluster: {} } });
    await stack.succeed(...UP);
    const secrets = "/api/v1/namespaces/linkerd-multicluster/secrets";
    await sandbox().api.create(secrets, { metadata: { name: "mine" } });
    write({});
    const output = await failed("preview");
    assert.match(
      output,
      /would be deleted with 1 object that the mesh did not make: Secret linkerd-multicluster\/mine/,
    );
    await followCommands(sandbox(), output);
    write({ extensions: { multicluster: {} } });
    await stack.succeed(...UP);
  });

  it("goes once its protection is off, which names the meshed workloads", async () => {
    await addMeshedPod(sandbox());
    write({ deletionProtection: false });
    assert.match((await stack.succeed(...UP)).output, /deletionProtection is now off.*still meshed: Pod apps\/shop/);
    await stack.succeed("destroy", "--yes", "--skip-preview");
    assert.equal(await sandbox().api.get(mesh.PATHS.namespace), undefined);
    assert.ok(await sandbox().api.get("/api/v1/namespaces/linkerd-multicluster/secrets/mine"));
  });
});
