import assert from "node:assert/strict";
import { X509Certificate, createHash } from "node:crypto";
import { type Stack, createStack, eventually, useSandbox } from "./support";

/** A webhook on bare providers, so that these tests do not depend on the components. */
const PROGRAM = `
const pulumi = require("@pulumi/pulumi"), tls = require("@pulumi/tls"), random = require("@pulumi/random");
const key = new tls.PrivateKey("key", { algorithm: "ECDSA", ecdsaCurve: "P256" });
const certificate = (name, host) => new tls.SelfSignedCert(name, {
  privateKeyPem: key.privateKeyPem,
  subject: { commonName: new random.RandomId(name, { byteLength: 4 }).hex },
  dnsNames: [host],
  allowedUses: ["server_auth"],
  validityPeriodHours: new pulumi.Config().requireNumber("hours"),
}).certPem;
exports.key = key.privateKeyPemPkcs8;
exports.trusted = certificate("trusted", "linkerd-proxy-injector.mesh.svc");
exports.stranger = certificate("stranger", "linkerd-proxy-injector.mesh.svc");
new (require("@pulumi/kubernetes").core.v1.Namespace)("mesh", { metadata: { name: "mesh" } });
`;
const base64 = (text) => Buffer.from(text).toString("base64");

describe("the sandbox", () => {
  const sandbox = useSandbox();
  const secret = "/api/v1/namespaces/mesh/secrets/linkerd-proxy-injector-k8s-tls";
  let stack: Stack;
  let pems;

  before(async () => {
    const { api, webhooks } = sandbox();
    stack = await createStack(sandbox(), { program: PROGRAM, config: { hours: 2 } });
    await stack.up("--skip-preview");
    pems = await stack.outputs({ showSecrets: true });
    await api.create("/api/v1/namespaces/mesh/secrets", {
      metadata: { name: "linkerd-proxy-injector-k8s-tls" },
      stringData: { "tls.crt": pems.trusted, "tls.key": pems.key },
    });
    await api.create("/api/v1/namespaces/mesh/configmaps", {
      metadata: { name: "linkerd-identity-trust-roots" },
      data: { "ca-bundle.crt": "bundle" },
    });
    await api.create("/apis/admissionregistration.k8s.io/v1/mutatingwebhookconfigurations", {
      metadata: { name: "injector" },
      webhooks: [
        {
          name: "injector.example.com",
          clientConfig: {
            service: { namespace: "mesh", name: "linkerd-proxy-injector" },
            caBundle: base64(pems.trusted),
          },
          rules: [{ operations: ["CREATE"], apiGroups: [""], apiVersions: ["v1"], resources: ["pods"] }],
          namespaceSelector: { matchLabels: { meshed: "true" } },
          failurePolicy: "Fail",
          sideEffects: "None",
          admissionReviewVersions: ["v1"],
        },
      ],
    });
    await webhooks.addServices("mesh");
    await sandbox().createNamespace("app", { meshed: "true" });
    await eventually(async () => (await sandbox().admit("app")).injected);
  });

  it("runs a program on the real providers, and takes its state back", async () => {
    const { validFrom, validTo } = new X509Certificate(pems.trusted);
    assert.equal(Date.parse(validTo) - Date.parse(validFrom), 2 * 3_600_000);
    const state = await stack.exportState();
    state.deployment.resources[0].outputs.trusted = "edited";
    await stack.importState(state);
    assert.deepEqual(await stack.outputs(), { key: "[secret]", trusted: "edited", stranger: pems.stranger });
  });

  it("injects the mounted bundle, and logs the call", async () => {
    const { pod } = await sandbox().admit("app", { metadata: { name: "web" } });
    assert.equal(pod.spec.initContainers.find(({ name }) => name === "linkerd-proxy").env[0].value, "bundle\n");
    assert.equal(
      pod.metadata.annotations["linkerd.io/trust-root-sha256"],
      createHash("sha256").update("bundle").digest("hex"),
    );
    assert.deepEqual(sandbox().webhooks.calls.at(-1), {
      service: "linkerd-proxy-injector",
      namespace: "app",
      resource: "pods",
      name: "web",
      operation: "CREATE",
      path: "/",
    });
  });

  it("refuses pods while the webhooks are stopped", async () => {
    sandbox().webhooks.stop();
    assert.match((await sandbox().admit("app")).message, /failed calling webhook.*stopped/);
    sandbox().webhooks.start();
    assert.equal((await sandbox().admit("app")).injected, true);
  });

  it("serves a changed Secret only after the delay, and the API server verifies it", async () => {
    const { api, webhooks, admit } = sandbox();
    webhooks.secretDelayMs = 1000;
    const changed = Date.now();
    await api.patch(secret, { data: { "tls.crt": base64(pems.stranger) } });
    await eventually(async () => assert.match((await admit("app")).message, /x509: certificate signed by unknown/));
    assert.ok(Date.now() - changed >= 1000);

    webhooks.secretDelayMs = 0;
    await api.patch(secret, { data: { "tls.crt": base64(pems.trusted) } });
    await eventually(async () => (await admit("app")).injected);
  });

  it("can require a ready pod behind a webhook, and makes a Deployment's pods ready", async () => {
    const { api, webhooks, admit, run } = sandbox();
    const deployments = "/apis/apps/v1/namespaces/mesh/deployments";
    const labels = { "linkerd.io/control-plane-component": "proxy-injector" };
    webhooks.requireBackend = true;
    assert.match((await admit("app")).message, /no ready pod/);

    await api.create(deployments, {
      metadata: { name: "injector" },
      spec: {
        replicas: 3,
        selector: { matchLabels: labels },
        template: { metadata: { labels }, spec: { containers: [{ name: "main", image: "main" }] } },
      },
    });
    for (const verb of ["status", "restart", "status"]) {
      const { code, output } = await run("kubectl", ["rollout", verb, "deployment/injector", "--namespace=mesh"]);
      assert.equal(code, 0, output);
    }
    assert.equal((await admit("app")).injected, true);

    await api.delete(`${deployments}/injector`);
    await eventually(async () => (await api.list("/api/v1/namespaces/mesh/pods")).length === 0);
    assert.match((await admit("app")).message, /no ready pod/);
    webhooks.requireBackend = false;
  });

  it("serves a watch on a collection that has not changed lately", async () => {
    const watch = await sandbox().run("kubectl", ["get", "--raw", "/api/v1/nodes?watch=true&timeoutSeconds=1"]);
    assert.deepEqual(watch.stdout.match(/^\{"type":"\w+/gm), Array(3).fill('{"type":"ADDED'));
  });

  it("leaves alone the pods that ask for it", async () => {
    const { api } = sandbox();
    const pods = "/api/v1/namespaces/default/pods";
    const containers = [{ name: "main", image: "main" }];
    await api.create(pods, {
      metadata: { name: "a", annotations: { "sandbox/ignore": "true" } },
      spec: { containers },
    });
    await api.create(pods, { metadata: { name: "b" }, spec: { containers, schedulerName: "other" } });
    await api.create(pods, { metadata: { name: "c" }, spec: { containers } });
    await eventually(async () => (await api.get(`${pods}/c`)).status.phase === "Running");
    assert.deepEqual(
      (await api.list(pods)).map((pod) => pod.status.phase),
      ["Pending", "Pending", "Running"],
    );
  });
});
