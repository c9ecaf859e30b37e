import assert from "node:assert/strict";
import * as fs from "node:fs";
import * as path from "node:path";
import { SANDBOX_CHART_VALUES, createStack, eventually, tool, useSandbox } from "./support";

const { LINKERD_CONTROLLER, LINKERD_CHARTS, LINKERD_CLI } = process.env;

const CERTIFICATES = `
const tls = require("@pulumi/tls");
const key = new tls.PrivateKey("key", { algorithm: "ECDSA", ecdsaCurve: "P256" });
const certificate = (name, more) => new tls.SelfSignedCert(name, {
  privateKeyPem: key.privateKeyPem, subject: { commonName: name }, validityPeriodHours: 8760, ...more,
}).certPem;
exports.key = key.privateKeyPemPkcs8;
exports.root = certificate("identity.linkerd.cluster.local", { isCaCertificate: true, allowedUses: ["cert_signing"] });
exports.serving = certificate("serving", { dnsNames: ["linkerd-proxy-injector.linkerd.svc"], allowedUses: ["server_auth"] });
`;
const INJECT = "linkerd.io/inject";
const NATIVE = "config.linkerd.io/proxy-enable-native-sidecar";
const annotated = (annotations) => ({ metadata: { annotations } });
const app = { name: "app", image: "app" };

const PODS = {
  plain: {},
  "not annotated": annotated({ [INJECT]: undefined }),
  disabled: annotated({ [INJECT]: "disabled" }),
  ingress: annotated({ [INJECT]: "ingress" }),
  misspelt: annotated({ [INJECT]: "true" }),
  "with labels": { metadata: { labels: { app: "web", "linkerd.io/control-plane-ns": "other" } } },
  "with an old hash": annotated({ "linkerd.io/trust-root-sha256": "old" }),
  "without a native sidecar": annotated({ [NATIVE]: "false" }),
  "with a native sidecar": annotated({ [NATIVE]: "true" }),
  "with an init container": { spec: { initContainers: [{ name: "migrate", image: "app" }] } },
  "on the host's network": { spec: { hostNetwork: true } },
  "without a token": { spec: { automountServiceAccountToken: false } },
  "with a proxy": { spec: { containers: [app, { name: "linkerd-proxy", image: "mine" }] } },
  "with a proxy's image": { spec: { containers: [{ name: "app", image: "cr.l5d.io/linkerd/proxy:old" }] } },
  "with Istio": { spec: { containers: [app, { name: "istio-proxy", image: "istio" }] } },
  "with linkerd-init": { spec: { initContainers: [{ name: "linkerd-init", image: "mine" }] } },
};
const NAMESPACES = {
  plain: {},
  enabled: { [INJECT]: "enabled" },
  disabled: { [INJECT]: "disabled" },
  misspelt: { [INJECT]: "yes" },
  classic: { [NATIVE]: "false" },
};

/** What the product and its tests can tell about an admitted pod. */
function traits({ allowed, injected, pod }) {
  const describe = ({ name, restartPolicy, env }) => ({
    name,
    restartPolicy,
    anchors: env?.find((variable) => variable.name === "LINKERD2_PROXY_IDENTITY_TRUST_ANCHORS")?.value,
  });
  return {
    allowed,
    injected,
    hash: pod?.metadata.annotations?.["linkerd.io/trust-root-sha256"],
    labels: pod?.metadata.labels,
    initContainers: pod?.spec.initContainers?.map(describe),
    containers: pod?.spec.containers.map(describe),
  };
}

(LINKERD_CONTROLLER && LINKERD_CHARTS ? describe : describe.skip)("the stand-in beside Linkerd's injector", () => {
  const real = useSandbox();
  const standIn = useSandbox({ realInjector: false });
  const both = (action) => Promise.all([real(), standIn()].map(action));
  let pems;

  before(async () => {
    const stack = await createStack(real(), { program: CERTIFICATES });
    await stack.up("--skip-preview");
    pems = await stack.outputs({ showSecrets: true });
    const values = path.join(stack.dir, "values.json");
    fs.writeFileSync(
      values,
      JSON.stringify({
        ...SANDBOX_CHART_VALUES,
        identityTrustAnchorsPEM: pems.root,
        identity: { issuer: { tls: { crtPEM: pems.root, keyPEM: pems.key } } },
        webhookFailurePolicy: "Fail",
        installGatewayAPI: true,
      }),
    );
    const helm = await tool("helm");
    await both(async (sandbox) => {
      const labels = { "config.linkerd.io/admission-webhooks": "disabled" };
      await sandbox.createNamespace("linkerd", labels);
      await sandbox.api.patch("/api/v1/namespaces/kube-system", { metadata: { labels } });
      for (const chart of ["linkerd-crds", "linkerd-control-plane"]) {
        const args = ["install", chart, path.resolve(LINKERD_CHARTS, chart), "-n", "linkerd", "-f", values, "--wait"];
        const { code, output } = await sandbox.run(helm, args);
        assert.equal(code, 0, output);
      }
      for (const [name, annotations] of Object.entries(NAMESPACES)) {
        await sandbox.createNamespace(name);
        await sandbox.api.patch(`/api/v1/namespaces/${name}`, { metadata: { annotations } });
      }
      await eventually(async () => (await sandbox.admit("classic")).injected);
    });
  });

  it("runs the real one only where it is wanted", async () => {
    assert.deepEqual(await both(({ webhooks }) => webhooks.usingRealInjector), [true, false]);
    assert.deepEqual(await both(({ webhooks }) => webhooks.calls.length > 0), [false, true]);
  });

  for (const [title, pod] of Object.entries(PODS)) {
    it(`agrees on a pod: ${title}`, async () => {
      for (const namespace of Object.keys(NAMESPACES)) {
        const [expected, actual] = await both((sandbox) => sandbox.admit(namespace, pod).then(traits));
        assert.deepEqual({ namespace, ...actual }, { namespace, ...expected });
      }
    });
  }

  it("passes linkerd check", async function () {
    if (!LINKERD_CLI) this.skip();
    const checks = await real().linkerdCheck();
    assert.deepEqual(
      checks.filter(({ result }) => result !== "success"),
      [],
    );
    assert.ok(checks.some(({ category }) => category === "linkerd-identity"));
  });

  it("agrees on a changed bundle, which both see after the delay", async () => {
    const bundle = `${pems.root}${pems.serving}\n`;
    const [expected, actual] = await both(async ({ api, webhooks, admit }) => {
      const before = traits(await admit("plain")).hash;
      webhooks.secretDelayMs = 1000;
      const changed = Date.now();
      await api.patch("/api/v1/namespaces/linkerd/configmaps/linkerd-identity-trust-roots", {
        data: { "ca-bundle.crt": bundle },
      });
      await eventually(async () => traits(await admit("plain")).hash !== before);
      assert.ok(Date.now() - changed >= 1000);
      return traits(await admit("plain"));
    });
    assert.deepEqual(actual, expected);
  });

  it("reloads a changed certificate after the delay", () =>
    both(async ({ api, webhooks, admit }) => {
      webhooks.secretDelayMs = 2000;
      const configuration =
        "/apis/admissionregistration.k8s.io/v1/mutatingwebhookconfigurations/linkerd-proxy-injector-webhook-config";
      const [webhook] = (await api.get(configuration)).webhooks;
      webhook.clientConfig.caBundle = Buffer.from(pems.serving).toString("base64");
      await api.patch(configuration, { webhooks: [webhook] });
      await api.patch("/api/v1/namespaces/linkerd/secrets/linkerd-proxy-injector-k8s-tls", {
        stringData: { "tls.crt": pems.serving, "tls.key": pems.key },
      });
      await eventually(async () => assert.match((await admit("plain")).message, /x509/));
      await eventually(async () => (await admit("plain")).injected);
    }));

  it("stops and starts", () =>
    both(async ({ webhooks, admit }) => {
      webhooks.stop();
      assert.equal((await admit("plain")).allowed, false);
      webhooks.start();
      assert.equal((await admit("plain")).injected, true);
    }));

  it("stops answering with its last pod, if asked to", () =>
    both(async ({ api, webhooks, admit }) => {
      webhooks.requireBackend = true;
      assert.equal((await admit("plain")).injected, true);
      await api.delete("/apis/apps/v1/namespaces/linkerd/deployments/linkerd-proxy-injector");
      await eventually(async () => assert.match((await admit("plain")).message, /no ready pod/));
    }));
});
