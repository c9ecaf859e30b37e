import * as assert from "node:assert/strict";
import { toBase64 } from "../../core/kubernetes/manifest";
import { POLICY_VALIDATOR, PROXY_INJECTOR, SP_VALIDATOR } from "../../core/linkerd/catalogue";
import { EXTENSIONS_HA, EXTENSIONS_PKI } from "../../policies/extensions/entries";
import { PACKS as CONTENTS } from "../../policies/packs";
import { TestInstall } from "../support/linkerd-install";
import * as pki from "../support/pki";
import { createStack, PACKS, useSandbox } from "./support";
import { assertBlocked, assertPasses, configuredPack, judged, packArgs, PRELUDE, programOf } from "./support/policies";

/** The Terraform module's two configurations, with certificates from `tls`. `flaws` are those to leave in. */
const terraformModule = (flaws) => `${PRELUDE}
  const flaws = ${JSON.stringify(flaws)};
  const labels = { "config.linkerd.io/admission-webhooks": "disabled" };
  const namespace = new k8s.core.v1.Namespace("linkerd", { metadata: { name: "linkerd", labels } });
  const exemptions = flaws.noExemption ? [] : [new k8s.core.v1.NamespacePatch("kube-system", { metadata: { name: "kube-system", labels } })];

  const key = (name) => new tls.PrivateKey(name, { algorithm: "ECDSA", ecdsaCurve: "P256" });
  const authority = (name) => new tls.SelfSignedCert(name, {
    privateKeyPem: key(name).privateKeyPem, subject: { commonName: name }, isCaCertificate: true,
    allowedUses: ["cert_signing"], validityPeriodHours: 87600,
  });
  const ca = authority("ca");
  const trusted = flaws.otherCa ? authority("other") : ca;

  function webhook(Configuration, name, rule, settings) {
    const host = name + ".linkerd.svc";
    const { privateKeyPem } = key(name);
    const request = new tls.CertRequest(name, { privateKeyPem, subject: { commonName: host }, dnsNames: flaws.noSan ? [] : [host] });
    const { certPem } = new tls.LocallySignedCert(name, {
      certRequestPem: request.certRequestPem, caCertPem: ca.certPem, caPrivateKeyPem: ca.privateKeyPem,
      allowedUses: ["server_auth"], validityPeriodHours: 8760,
    });
    const secret = new k8s.core.v1.Secret(name, {
      metadata: { name: name + "-tls", namespace: namespace.metadata.name },
      stringData: { "crt.pem": certPem, "key.pem": privateKeyPem },
    });
    const caBundle = base64(flaws.encodedTwice ? base64(trusted.certPem) : trusted.certPem);
    new Configuration(name, {
      metadata: {
        name: name + "-webhook-config",
        labels: { "linkerd.io/control-plane-ns": "linkerd", "linkerd.io/control-plane-component": name },
      },
      webhooks: [{
        name: name + ".linkerd.io",
        namespaceSelector: { matchExpressions: [{ key: "config.linkerd.io/admission-webhooks", operator: "NotIn", values: ["disabled"] }] },
        admissionReviewVersions: ["v1", "v1beta1"],
        clientConfig: { service: { name, namespace: "linkerd", path: "/" }, caBundle },
        rules: [rule], sideEffects: "None", ...settings,
      }],
    }, { dependsOn: [secret, ...exemptions] });
  }
  const { MutatingWebhookConfiguration, ValidatingWebhookConfiguration } = k8s.admissionregistration.v1;
  webhook(ValidatingWebhookConfiguration, "linkerd-sp-validator",
    { apiGroups: ["linkerd.io"], apiVersions: ["v1alpha1", "v1alpha2"], operations: ["CREATE", "UPDATE"], resources: ["serviceprofiles"] },
    { failurePolicy: "Ignore" });
  webhook(MutatingWebhookConfiguration, "linkerd-proxy-injector",
    { apiGroups: [""], apiVersions: ["v1"], operations: ["CREATE"], resources: ["pods"] });
`;

const MUTATING = "/apis/admissionregistration.k8s.io/v1/mutatingwebhookconfigurations";

describe("the policy packs on hand-written resources", () => {
  const sandbox = useSandbox({ realInjector: false });

  describe("the Terraform module, written out", () => {
    let stack;
    before(async () => (stack = await createStack(sandbox())));
    after(() => stack.destroy("--skip-preview"));

    it("is blocked on its first preview, while its certificates are unknown", async () => {
      stack.write(terraformModule({ noExemption: true, encodedTwice: true, noSan: true, otherCa: true }));
      const { output } = await assertBlocked(
        sandbox(),
        stack,
        ["kube-system-exempt", "webhook-certificates"],
        ...PACKS,
      );
      assert.match(
        output,
        /failurePolicy is unset, which means Fail\) and reaches kube-system.*#l5d-injection-disabled/,
      );
      assert.match(output, /"linkerd-proxy-injector" issues .* has no SAN.* linkerd-proxy-injector\.linkerd\.svc/);
      assert.match(output, /linkerd-sp-validator-tls is not signed by .* linkerd-sp-validator-webhook-config/);
    });

    it("is stopped before a caBundle that is encoded twice is applied, even without a preview", async () => {
      stack.write(terraformModule({ encodedTwice: true }));
      const { code, output, mandatory } = await judged(stack, "up", "--yes", "--skip-preview", ...packArgs());
      assert.notEqual(code, 0);
      assert.deepEqual(mandatory, ["webhook-certificates"], output);
      assert.match(output, /caBundle of .* is encoded as base64 twice/);
      assert.deepEqual(await sandbox().api.list(MUTATING), []);
    });

    it("passes once it is repaired, with advice that nothing in it answers the injector", async () => {
      stack.write(terraformModule({}));
      const { code, output, mandatory, advisory } = await judged(stack, "up", "--yes", ...packArgs());
      assert.deepEqual(
        { code, mandatory, advisory },
        { code: 0, mandatory: [], advisory: ["webhook-backend"] },
        output,
      );
      assert.equal((await sandbox().api.list(MUTATING)).length, 1);
    });
  });

  describe("a whole install", () => {
    it("is blocked with a fault for each mandatory policy of the control plane, and passes without them", async () => {
      const install = await TestInstall.create();
      const repaired = programOf(install.manifests());

      delete install.kubeSystem.patch;
      delete install.entry(PROXY_INJECTOR).namespaceSelector;
      delete install.entry(PROXY_INJECTOR).objectSelector;
      install.find("Deployment", "linkerd-identity").spec.replicas = 1;
      install.configuration(SP_VALIDATOR).metadata.labels = {};
      await install.issue({ ca: false, pathLength: undefined });
      install.issuerSecret.data["tls.key"] = toBase64(install.anchor.privateKeyPem);
      install.trustRoots["ca-bundle.crt"] += (await pki.root({ days: -1 })).certPem;
      await install.serve(SP_VALIDATOR, { days: -1 });
      install.edit(install.secret(POLICY_VALIDATOR), "tls.key", pki.sec1);

      // That one needs a deployed Patch, and has the next test. The extensions' policies have a soak, and the workloads' a file.
      const mandatory = CONTENTS.linkerd
        .filter(([{ name }, level]) => level === "mandatory" && name !== "server-side-apply")
        .filter(([rule]) => ![...EXTENSIONS_HA, ...EXTENSIONS_PKI].some(([other]) => other === rule))
        .filter(([rule]) => !CONTENTS["linkerd-workloads"].some(([other]) => other === rule))
        .map(([{ name }]) => name);
      const stack = await createStack(sandbox(), { program: programOf(install.manifests()) });
      const { output } = await assertBlocked(sandbox(), stack, mandatory, ...PACKS);
      assert.doesNotMatch(output, /PRIVATE KEY|[A-Za-z0-9+/]{60}/);

      stack.write(repaired);
      await assertPasses(stack, "up", "--yes", "--skip-preview", ...PACKS);
      await stack.destroy("--skip-preview");
    });

    it("is blocked from turning server-side apply off under a deployed Patch", async () => {
      const program = (enableServerSideApply) => `${PRELUDE}
        const provider = new k8s.Provider("cluster", { enableServerSideApply: ${enableServerSideApply} });
        const labels = { "config.linkerd.io/admission-webhooks": "disabled" };
        new k8s.core.v1.NamespacePatch("system", { metadata: { name: "kube-system", labels } }, { provider });`;
      const stack = await createStack(sandbox(), { program: program(true) });
      await assertPasses(stack, "up", "--yes", "--skip-preview", ...packArgs());
      stack.write(program(false));
      await assertBlocked(sandbox(), stack, ["server-side-apply"], "--target", "**::cluster", ...packArgs());
    });
  });

  describe("settings and unknown values", () => {
    /** An injector whose failure policy is the output of a resource that does not exist yet. */
    const vague = async () => {
      const install = await TestInstall.create();
      install.remove(install.kubeSystem);
      install.entry(PROXY_INJECTOR).namespaceSelector.matchExpressions.length = 1;
      install.entry(PROXY_INJECTOR).failurePolicy = "@POLICY";
      install.find("Deployment", "linkerd-identity").spec.replicas = 3;
      const policy = 'new (require("@pulumi/random").RandomId)("id", { byteLength: 1 }).hex.apply(() => "Fail")';
      return createStack(sandbox(), { program: programOf(install.manifests()).replace('"@POLICY"', policy) });
    };

    it("blocks on what it could not check when told to, goes on to the other checks, names misspelt keys, and shows waivers", async () => {
      const stack = await vague();
      const config = {
        unchecked: "mandatory",
        settings: { minimumReplicas: 3, labeledNamespaces: ["kube-system"] },
        "kube-system-exempt": { linkerdVersion: "2.14" },
        "control-plane-replicas": {
          waivers: ["destination", "identity"].map((name) => ({
            object: `Deployment/linkerd/linkerd-${name}`,
            reason: "Two zones.",
          })),
        },
      };
      const { output, mandatory, violations } = await judged(stack, "preview", ...configuredPack(stack, config));
      const replicas = violations.filter(({ policy }) => policy === "control-plane-replicas");
      assert.deepEqual(replicas.map(({ level, heading }) => `${level}: ${heading.slice(0, 61)}`).sort(), [
        "advisory: A waiver is not in use.",
        "advisory: Waived for Deployment/linkerd/linkerd-destination: Two zones.",
        "mandatory: Under high availability, destination, identity and the proxy ",
      ]);
      assert.deepEqual(mandatory, ["control-plane-replicas", "settings", "unchecked"], output);
      assert.match(
        output,
        /could not check this part of the stack\.\s+Not checked by kube-system-exempt: MutatingWebhookConfiguration/,
      );
      assert.match(output, /settings\.labeledNamespaces: unknown key\. Did you mean "labelledNamespaces"\?/);
      assert.match(output, /Move it to settings\.linkerdVersion/);
    });

    it("passes a stack without Linkerd in silence", async () => {
      const program = `${PRELUDE}
        new k8s.core.v1.Namespace("system", { metadata: { name: "kube-system" } });
        new k8s.core.v1.Secret("other", { stringData: { "tls.key": new tls.PrivateKey("key", { algorithm: "ECDSA" }).privateKeyPem } });`;
      await assertPasses(await createStack(sandbox(), { program }), "preview", ...packArgs());
    });
  });
});
