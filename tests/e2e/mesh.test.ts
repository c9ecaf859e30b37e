import assert from "node:assert/strict";
import { createPrivateKey } from "node:crypto";
import * as fs from "node:fs";
import * as path from "node:path";
import * as pki from "../support/pki";
import { eventually, repoStack, useSandbox } from "./support";
import * as mesh from "./support/mesh";

const { EXEMPTION_LABEL, NO_CONTROL_PLANE, PATHS } = mesh;
const KUBE_SYSTEM = "/api/v1/namespaces/kube-system";

describe("the prod stack", () => {
  const sandbox = useSandbox();
  let stack, kubeSystem;

  before(async () => {
    kubeSystem = await sandbox().api.patch(KUBE_SYSTEM, { metadata: { labels: { team: "platform" } } });
    stack = await repoStack(sandbox(), "prod", NO_CONTROL_PLANE);
  });

  it("lists every fault of its config before it makes any resource", async () => {
    stack.configure({
      kubeContext: undefined,
      highAvailabilty: true,
      namespace: "Linkerd",
      issuer: { validityHours: "1y" },
    });
    const output = await mesh.refused(sandbox(), stack, "up", "--yes", "--skip-preview");
    stack.configure({
      kubeContext: "linkerd-prod",
      highAvailabilty: undefined,
      namespace: undefined,
      issuer: undefined,
    });

    assert.match(output, /kubeContext: is required: .*pulumi config set kubeContext/);
    assert.match(output, /highAvailabilty: unknown key. Did you mean "highAvailability"\?/);
    assert.match(output, /namespace: "Linkerd" is not valid/);
    assert.match(output, /issuer.validityHours: "1y" is not valid: use a number/);
    const { resources = [] } = (await stack.exportState()).deployment;
    assert.deepEqual(
      resources.filter(({ custom }) => custom),
      [],
    );
  });

  it("deploys certificates that Linkerd can use, and no root's key", async () => {
    assert.doesNotMatch((await stack.up()).output, /warning: (?!using pulumi-language)/);
    const { trustAnchorsPem, webhookCaBundlePem, expiries } = await stack.outputs();
    const [[anchor], [webhookCa]] = [trustAnchorsPem, webhookCaBundlePem].map(mesh.certificatesOf);
    assert.notEqual(anchor.subject, webhookCa.subject);
    assert.equal((await sandbox().api.get(PATHS.trustRoots)).data["ca-bundle.crt"], trustAnchorsPem);

    for (const [secret, root, name, expiry] of [
      [PATHS.issuer, anchor, "identity.linkerd.cluster.local", "issuer"],
      [PATHS.injectorSecret, webhookCa, "linkerd-proxy-injector.linkerd.svc", "webhookCertificates.proxyInjector"],
      [PATHS.spValidatorSecret, webhookCa, "linkerd-sp-validator.linkerd.svc", "webhookCertificates.spValidator"],
      [
        PATHS.policyValidatorSecret,
        webhookCa,
        "linkerd-policy-validator.linkerd.svc",
        "webhookCertificates.policyValidator",
      ],
    ]) {
      const data = await mesh.secretData(sandbox(), secret);
      const [certificate] = mesh.certificatesOf(data["tls.crt"]);
      const key = createPrivateKey(data["tls.key"]);
      assert.ok(certificate.verify(root.publicKey) && certificate.checkPrivateKey(key) && !root.checkPrivateKey(key));
      assert.equal(certificate.subjectAltName, `DNS:${name}`);
      assert.equal(certificate.ca, secret === PATHS.issuer);
      assert.equal(key.asymmetricKeyDetails.namedCurve, "prime256v1");
      assert.match(data["tls.key"], /^-----BEGIN PRIVATE KEY-----/);
      assert.equal(Date.parse(expiries[expiry]), Date.parse(certificate.validTo));
    }
  });

  it("with the injector stopped, refuses pods only in application namespaces", async () => {
    await sandbox().createNamespace("apps");
    await sandbox().webhooks.addServices("linkerd");
    await mesh.untilInjecting(sandbox());

    sandbox().webhooks.stop();
    assert.match((await sandbox().admit("apps")).message, /failed calling webhook "linkerd-proxy-injector.linkerd.io"/);
    assert.ok((await sandbox().admit("kube-system")).allowed);
    assert.ok((await sandbox().admit("linkerd")).allowed);
    sandbox().webhooks.start();
  });

  it("changes nothing on a second up, with and without a refresh", async () => {
    const before = await mesh.metadataOf(sandbox(), "resourceVersion");
    await stack.up("--skip-preview", "--expect-no-changes");
    await stack.up("--skip-preview", "--refresh", "--expect-no-changes");
    assert.deepEqual(await mesh.metadataOf(sandbox(), "resourceVersion"), before);
  });

  it("neither diffs nor conflicts after AKS's enforcer has rewritten the selector", async () => {
    const { api } = sandbox();
    const value = { key: "kubernetes.azure.com/managedby", operator: "NotIn", values: ["aks"] };
    const edit = [{ op: "add", path: "/webhooks/0/namespaceSelector/matchExpressions/-", value }];
    const { status } = await api.request("PATCH", `${PATHS.injector}?fieldManager=admissionsenforcer`, edit, {
      contentType: "application/json-patch+json",
    });
    assert.equal(status, 200);
    await stack.up("--skip-preview", "--refresh", "--expect-no-changes");

    stack.configure({
      webhooks: { proxyInjector: { timeoutSeconds: 5, namespaceSelector: { matchLabels: { mesh: "on" } } } },
    });
    await stack.up("--skip-preview");
    const [{ timeoutSeconds, namespaceSelector }] = (await api.get(PATHS.injector)).webhooks;
    assert.equal(timeoutSeconds, 5);
    assert.deepEqual(namespaceSelector.matchLabels, { mesh: "on" });
    assert.deepEqual(
      namespaceSelector.matchExpressions.map(({ key }) => key),
      [EXEMPTION_LABEL, "kubernetes.io/metadata.name"],
    );
  });

  it("refuses the edits that would delete its namespace or replace a root", async () => {
    stack.configure({ createNamespace: false, trustAnchors: { authorities: { initial: { validityHours: 43800 } } } });
    const output = await mesh.refused(sandbox(), stack, "up", "--yes", "--skip-preview");
    stack.configure({ createNamespace: undefined, trustAnchors: undefined });
    assert.match(output, /createNamespace: false would delete Namespace linkerd/);
    assert.match(output, /trustAnchors.authorities.initial.validityHours: 43800 would replace the root.*rotate/);
  });

  it("is reported to a second stack before that changes anything", async () => {
    const output = await mesh.refused(sandbox(), await repoStack(sandbox(), "staging", NO_CONTROL_PLANE));
    assert.match(output, /Secret linkerd\/linkerd-identity-issuer: exists already, made by another Pulumi stack/);
  });

  it("leaves kube-system as it was on destroy", async () => {
    await stack.destroy("--skip-preview");
    const { metadata } = await sandbox().api.get(KUBE_SYSTEM);
    assert.equal(metadata.uid, kubeSystem.metadata.uid);
    assert.deepEqual(metadata.labels, kubeSystem.metadata.labels);
    assert.deepEqual(Object.values(await mesh.metadataOf(sandbox(), "uid")).filter(Boolean), []);
  });

  describe("a Mesh with supplied certificates, in a namespace that exists", () => {
    let own, anchor, issuer, webhookCa;
    const write = (args) =>
      own.write(mesh.program(`const m = new linkerd.Mesh("mesh", ${args}); exports.values = m.helmValues;`));
    const args = (pem = (text) => text) =>
      JSON.stringify({
        ...NO_CONTROL_PLANE,
        createNamespace: false,
        trustAnchors: { authorities: { corporate: { certPem: pem(anchor.certPem) } } },
        issuer: { certPem: pem(issuer.certPem), privateKeyPem: pem(pki.sec1(issuer.privateKeyPem)) },
        webhookAuthorities: {
          authorities: { own: { certPem: pem(webhookCa.certPem), privateKeyPem: pem(webhookCa.privateKeyPem) } },
        },
      });

    before(async () => {
      [anchor, webhookCa] = [await pki.root({ algorithm: "RSA-2048" }), await pki.root()];
      issuer = await pki.issuer(anchor);
      await sandbox().createNamespace("linkerd", { team: "platform" });
      own = await mesh.programStack(sandbox(), "");
    });

    it("lists every fault of PEMs that arrive as Outputs, and touches nothing", async () => {
      const bad = await pki.issuer(await pki.root(), {
        algorithm: "P-521",
        ca: false,
        usages: ["serverAuth"],
        days: -1,
      });
      const later = (text) => `pulumi.output(Promise.resolve(${JSON.stringify(text)}))`;
      write(
        `{ ...${args()}, issuer: { certPem: ${later(bad.certPem)}, privateKeyPem: ${later(issuer.privateKeyPem)} } }`,
      );
      const output = await mesh.refused(sandbox(), own, "up", "--yes", "--skip-preview");
      for (const fault of [
        /is P-521/,
        /is not a CA/,
        /expired on/,
        /does not match its private key/,
        /not signed by the signer/,
        /clientAuth/,
      ]) {
        assert.match(output, RegExp(`issuer.certPem: .*${fault.source}`));
      }
      assert.equal(output.match(/is P-521/g).length, 1);
      assert.doesNotMatch(output, /PRIVATE KEY|\n\s+at /);
    });

    it("keeps every private key out of state and logs, though given as plain strings", async () => {
      write(args());
      const { output } = await own.up("--diff", "--refresh");
      const refreshed = await own.succeed("refresh", "--yes", "--skip-preview", "--diff");
      const backend = new URL(sandbox().env.PULUMI_BACKEND_URL).pathname;
      const files = fs.readdirSync(backend, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
      const visible = [
        output,
        refreshed.output,
        ...files.map((file) => fs.readFileSync(path.join(file.parentPath, file.name), "utf8")),
      ].join();
      // Any PEM key, and the three ways in which base64 can align the same words.
      const traces = /PRIVATE KEY|UFJJVkFURSBLRV|BSSVZBVEUgS0VZ|QUklWQVRFIEtFW/;
      assert.doesNotMatch(visible, traces);
      assert.ok(visible.includes("linkerd-identity-issuer"));
      assert.match(JSON.stringify(await own.exportState({ showSecrets: true })), traces);
      assert.equal((await mesh.secretData(sandbox(), PATHS.issuer))["tls.key"], issuer.privateKeyPem);
    });

    it("changes no object when the same PEMs are pasted another way", async () => {
      write(args((text) => `\n  ${text.trim().replaceAll("\n", "\r\n\r\n  ")}`));
      await own.preview("--expect-no-changes");
    });

    it("leaves the namespace and its labels on destroy", async () => {
      await own.destroy("--skip-preview");
      const { metadata } = await sandbox().api.get(PATHS.namespace);
      assert.deepEqual(metadata.labels, { "kubernetes.io/metadata.name": "linkerd", team: "platform" });
      await eventually(async () => !(await sandbox().api.get(PATHS.issuer)));
    });
  });
});
