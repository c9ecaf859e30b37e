import * as assert from "node:assert/strict";
import * as path from "node:path";
import * as YAML from "yaml";
import { PROXY_INJECTOR } from "../../core/linkerd/catalogue";
import { TestInstall } from "../support/linkerd-install";
import * as pki from "../support/pki";
import { createStack, referenceData, useSandbox } from "./support";
import { assertPasses, judged, packArgs, PRELUDE } from "./support/policies";

const CHART = { "linkerd-control-plane/Chart.yaml": "apiVersion: v2\nname: linkerd-control-plane\nversion: 1.16.11\n" };

describe("the policy packs on charts and YAML", () => {
  const sandbox = useSandbox({ realInjector: false });

  describe("Linkerd's own HA renders", () => {
    const render = (version, labelled = false) => {
      const file = referenceData(`linkerd-renders/${version}/control-plane-ha.yaml`);
      return createStack(sandbox(), {
        program: `${PRELUDE}
          const labels = { "config.linkerd.io/admission-webhooks": "disabled" };
          const dependsOn = ${labelled} ? [new k8s.core.v1.NamespacePatch("system", { metadata: { name: "kube-system", labels } })] : [];
          new k8s.yaml.v2.ConfigFile("linkerd", { file: ${JSON.stringify(file)} }, { dependsOn });`,
      });
    };
    before(function () {
      if (!referenceData("linkerd-renders")) this.skip();
    });

    it("passes edge", async () => assertPasses(await render("edge-26.8.3"), "preview", ...packArgs("linkerd-ha")));

    it("blocks 2.11 until kube-system is labelled", async () => {
      const { code, output, mandatory } = await judged(
        await render("stable-2.11.4"),
        "preview",
        ...packArgs("linkerd-ha"),
      );
      assert.notEqual(code, 0);
      assert.deepEqual(mandatory, ["kube-system-exempt"], output);
      const labelled = await judged(await render("stable-2.11.4", true), "preview", ...packArgs("linkerd-ha"));
      assert.deepEqual([labelled.code, labelled.mandatory], [0, []], labelled.output);
    });
  });

  it("judges the objects of a v4 Chart, and reports one that an unknown value keeps from rendering", async () => {
    const install = await TestInstall.create();
    install.remove(install.kubeSystem);
    install.entry(PROXY_INJECTOR).namespaceSelector.matchExpressions.length = 1;
    const objects = install.manifests().map((object) => YAML.stringify(object));
    const stack = await createStack(sandbox(), {
      files: { ...CHART, "linkerd-control-plane/templates/all.yaml": objects.join("---\n") },
      program: `${PRELUDE}
        const chart = "./linkerd-control-plane";
        new k8s.helm.v4.Chart("known", { chart });
        new k8s.helm.v4.Chart("linkerd-later", { chart, values: { key: new tls.PrivateKey("key", { algorithm: "ECDSA" }).publicKeyPem } });`,
    });
    const { output, mandatory, advisory } = await judged(stack, "preview", ...packArgs());
    assert.deepEqual({ mandatory, advisory }, { mandatory: ["kube-system-exempt"], advisory: ["unchecked"] }, output);
    assert.match(output, /"linkerd-later" shows no objects/);
  });

  it("judges a Release by its values, its value files and the tls resources that feed it", async () => {
    const stack = await createStack(sandbox(), {
      files: { ...CHART, "ha.yaml": "highAvailability: true\nwebhookFailurePolicy: Fail\ncontrollerReplicas: 1\n" },
      program: `${PRELUDE}
        const key = (name, ecdsaCurve) => new tls.PrivateKey(name, { algorithm: "ECDSA", ecdsaCurve }).privateKeyPem;
        const ca = { isCaCertificate: true, allowedUses: ["cert_signing"], validityPeriodHours: 8760 };
        const root = new tls.SelfSignedCert("root", { ...ca, privateKeyPem: key("root", "P256"), subject: { commonName: "root" } });
        const keyPEM = key("issuer");
        const { certRequestPem } = new tls.CertRequest("issuer", { privateKeyPem: keyPEM, subject: { commonName: "identity.linkerd.cluster.local" } });
        const issuer = new tls.LocallySignedCert("issuer", { ...ca, certRequestPem, caCertPem: root.certPem, caPrivateKeyPem: root.privateKeyPem });
        new k8s.helm.v3.Release("mesh", {
          chart: "./linkerd-control-plane", version: "1.16.11", namespace: "linkerd",
          valueYamlFiles: [new pulumi.asset.FileAsset("ha.yaml")],
          values: { identityTrustAnchorsPEM: root.certPem, identity: { issuer: { tls: { crtPEM: issuer.certPem, keyPEM } } } },
        });`,
    });
    const { output, mandatory } = await judged(stack, "preview", ...packArgs());
    assert.deepEqual(mandatory, ["control-plane-replicas", "issuer-certificate", "kube-system-exempt"], output);
    assert.match(output, /"issuer" issues for crt\.pem .*Release "mesh"\) is P-224/);
    assert.match(output, /`linkerd check` of 2\.14 wants the label/);
  });

  it("passes a Release of Linkerd's chart with its own HA values", async function () {
    if (!process.env.LINKERD_CHARTS) this.skip();
    const chart = path.resolve(process.env.LINKERD_CHARTS, "linkerd-control-plane");
    const anchor = await pki.root();
    const issuer = await pki.issuer(anchor);
    const tls = { crtPEM: issuer.certPem, keyPEM: issuer.privateKeyPem };
    const values = { identityTrustAnchorsPEM: anchor.certPem, identity: { issuer: { tls } } };
    const program = `${PRELUDE}
      const labels = { "config.linkerd.io/admission-webhooks": "disabled" };
      new k8s.core.v1.NamespacePatch("system", { metadata: { name: "kube-system", labels } });
      new k8s.helm.v3.Release("mesh", {
        ...${JSON.stringify({ chart, values, namespace: "linkerd" })},
        valueYamlFiles: [new pulumi.asset.FileAsset(${JSON.stringify(path.join(chart, "values-ha.yaml"))})],
      });`;
    await assertPasses(await createStack(sandbox(), { program }), "preview", ...packArgs());
  });
});
