import assert from "node:assert/strict";
import { X509Certificate } from "node:crypto";
import * as k8s from "@pulumi/kubernetes";
import * as pulumi from "@pulumi/pulumi";
import * as linkerd from "../../index";
import { linkerdMocks } from "../../testing";
import * as pki from "../support/pki";

const value = (output) => new Promise((resolve) => output.apply(resolve));
const kindOf = ({ type }) => type.split(":").at(-1);

/** Runs a program under fresh mocks. */
async function run(program) {
  const mocks = linkerdMocks();
  await pulumi.runtime.setMocks(mocks, "project", "stack");
  const component = program();
  await mocks.settled();
  const inputs = (kind) =>
    mocks.resources.filter((resource) => kindOf(resource) === kind).map((resource) => resource.inputs);
  const named = (kind, name) => inputs(kind).find(({ metadata }) => metadata.name === name);
  return { component, resources: mocks.resources, inputs, named };
}

describe("CertificateAuthorities", () => {
  it("generates P-256 roots that never share a subject and never renew", async () => {
    const { component, inputs } = await run(
      () => new linkerd.CertificateAuthorities("ca", { authorities: { b: {}, a: {} }, signer: "b" }),
    );
    const { a, b } = await value(component.certPems);
    assert.equal(await value(component.bundlePem), `${a}\n${b}`);
    assert.notEqual(new X509Certificate(a).subject, new X509Certificate(b).subject);
    assert.deepEqual(inputs("PrivateKey"), Array(2).fill({ algorithm: "ECDSA", ecdsaCurve: "P256" }));
    assert.deepEqual(
      inputs("SelfSignedCert").map((root) => [root.validityPeriodHours, root.earlyRenewalHours]),
      Array(2).fill([87600, 0]),
    );
  });

  it("gives a supplied root's certificate in public and its key as a PKCS#8 secret", async () => {
    const root = await pki.root();
    const own = { certPem: pulumi.secret(root.certPem), privateKeyPem: pki.sec1(root.privateKeyPem) };
    const { component, inputs } = await run(() => new linkerd.CertificateAuthorities("ca", { authorities: { own } }));
    assert.deepEqual(await value(component.privateKeyPems), { own: root.privateKeyPem });
    assert.deepEqual(await Promise.all([component.bundlePem, component.privateKeyPems].map(pulumi.isSecret)), [
      false,
      true,
    ]);
    assert.deepEqual(inputs("PrivateKey"), []);
  });
});

describe("IdentityIssuer", () => {
  it("fills the Secret and ConfigMap through patches, with an issuer under the signer", async () => {
    const trustAnchors = { authorities: { a: {}, b: {} }, signer: "b" };
    const { component, named } = await run(
      () => new linkerd.IdentityIssuer("id", { namespace: "mesh", trustDomain: "example.test", trustAnchors }),
    );
    const bundle = await value(component.trustAnchorsPem);
    const { data } = named("SecretPatch", "linkerd-identity-issuer");
    const issuer = new X509Certificate(atob(data["tls.crt"]));
    assert.equal(issuer.subject, "CN=identity.mesh.example.test");
    assert.ok(issuer.verify(new X509Certificate(bundle.slice(bundle.lastIndexOf("-----BEGIN"))).publicKey));
    assert.equal(atob(data["ca.crt"]), bundle);
    assert.deepEqual(named("ConfigMapPatch", "linkerd-identity-trust-roots").data, { "ca-bundle.crt": bundle });
    assert.deepEqual(named("Secret", "linkerd-identity-issuer").data, { "tls.crt": "", "tls.key": "" });
  });

  it("cuts an issuer short that would outlive its root, and says that it is time to rotate", async () => {
    const own = pki.pems(await pki.root({ days: 75 }));
    const { component, inputs } = await run(
      () => new linkerd.IdentityIssuer("id", { trustAnchors: { authorities: { own } } }),
    );
    assert.equal(inputs("LocallySignedCert")[0].validityPeriodHours, 60 * 24);
    assert.match(await value(component.nextStep), /Start a rotation/);
  });
});

describe("WebhookCertificates", () => {
  const layout = async (linkerdVersion) => {
    const { inputs } = await run(() => new linkerd.WebhookCertificates("w", { linkerdVersion }));
    return inputs("SecretPatch")
      .map(({ metadata, data }) => [metadata.name, ...Object.keys(data)].join(" "))
      .sort();
  };

  it("uses the Secret names and keys that each version reads", async () => {
    assert.deepEqual(await layout("2.8"), [
      "linkerd-proxy-injector-tls crt.pem key.pem",
      "linkerd-sp-validator-tls crt.pem key.pem",
    ]);
    assert.deepEqual(
      await layout("2.11"),
      ["policy-validator", "proxy-injector", "sp-validator"].map((name) => `linkerd-${name}-k8s-tls tls.crt tls.key`),
    );
  });

  it("generates only the certificates that are not supplied", async () => {
    const root = await pki.root();
    const proxyInjector = pki.pems(await pki.serving(root, "linkerd-proxy-injector.linkerd.svc"));
    const args = {
      webhookAuthorities: { authorities: { own: pki.pems(root) } },
      webhookCertificates: { proxyInjector },
    };
    const { inputs, named } = await run(() => new linkerd.WebhookCertificates("w", args));
    assert.equal(inputs("LocallySignedCert").length, 2);
    assert.equal(
      atob(named("SecretPatch", "linkerd-proxy-injector-k8s-tls").data["tls.crt"]),
      proxyInjector.certPem.trim(),
    );
  });
});

describe("AdmissionWebhooks", () => {
  async function entries(args) {
    const { certPem } = await pki.root();
    const { inputs } = await run(() => new linkerd.AdmissionWebhooks("w", { caBundlePem: certPem, ...args }));
    const all = [...inputs("MutatingWebhookConfiguration"), ...inputs("ValidatingWebhookConfiguration")];
    return all.map(({ webhooks }) => webhooks[0]).sort((a, b) => b.name.localeCompare(a.name));
  }

  it("fails closed only under HA, unless a webhook says otherwise", async () => {
    const policies = async (args) => (await entries(args)).map(({ failurePolicy }) => failurePolicy);
    assert.deepEqual(await policies({}), ["Ignore", "Ignore", "Ignore"]);
    assert.deepEqual(await policies({ highAvailability: true, spValidator: { failurePolicy: "Ignore" } }), [
      "Ignore",
      "Fail",
      "Fail",
    ]);
  });

  it("adds a user's selectors to the exclusions", async () => {
    const selector = { matchExpressions: [{ key: "team", operator: "Exists" }] };
    const [, injector] = await entries({ proxyInjector: { namespaceSelector: selector, objectSelector: selector } });
    const keys = ({ matchExpressions }) => matchExpressions.map(({ key }) => key);
    assert.deepEqual(keys(injector.namespaceSelector), [
      "config.linkerd.io/admission-webhooks",
      "kubernetes.io/metadata.name",
      "team",
    ]);
    assert.deepEqual(keys(injector.objectSelector), [
      "linkerd.io/control-plane-component",
      "linkerd.io/cni-resource",
      "team",
    ]);
  });

  it("refuses a bundle that is missing or already encoded", async () => {
    const caBundlePem = btoa((await pki.root()).certPem);
    assert.throws(() => new linkerd.AdmissionWebhooks("w", { caBundlePem }), /caBundlePem: is PEM encoded as base64/);
    assert.throws(() => new linkerd.AdmissionWebhooks("w", {}), /caBundlePem: is required/);
  });
});

describe("NamespaceExemption", () => {
  it("patches one label, and forces only when told to", async () => {
    const metadata = async (args) =>
      (await run(() => new linkerd.NamespaceExemption("e", args))).inputs("NamespacePatch")[0].metadata;
    assert.deepEqual(await metadata({}), {
      name: "kube-system",
      labels: { "config.linkerd.io/admission-webhooks": "disabled" },
    });
    assert.deepEqual((await metadata({ force: true })).annotations, { "pulumi.com/patchForce": "true" });
  });
});

describe("ControlPlane", () => {
  it("gives the charts only known values, with no certificate among them", async () => {
    const { certPem } = await pki.root();
    const args = {
      trustAnchorsPem: certPem,
      webhookCaBundlePem: certPem,
      highAvailability: true,
      values: { controllerLogLevel: "debug" },
    };
    const { inputs } = await run(() => new linkerd.ControlPlane("cp", args));
    const [{ chart, version, namespace, values }] = inputs("Chart");
    assert.deepEqual([chart, version, namespace], ["linkerd-control-plane", "2026.6.3", "linkerd"]);
    assert.deepEqual(
      [values.controllerReplicas, values.controllerLogLevel, values.identity.externalCA],
      [3, "debug", true],
    );
    assert.doesNotMatch(JSON.stringify(values), /BEGIN/);
  });

  it("finds a relative folder of charts from where a unit test runs", async () => {
    const { certPem } = await pki.root();
    const args = { trustAnchorsPem: certPem, webhookCaBundlePem: certPem, charts: "tests/e2e/charts" };
    const { inputs } = await run(() => new linkerd.ControlPlane("cp", args));
    assert.equal(inputs("Chart")[0].chart, `${process.cwd()}/tests/e2e/charts/linkerd-control-plane`);
  });
});

describe("Mesh", () => {
  it("keeps its children's types and names, on which every deployed stack depends", async () => {
    const { resources } = await run(() => new linkerd.Mesh("m"));
    const root = (set) => [
      `RandomId ${set}-initial-subject`,
      `PrivateKey ${set}-initial-key`,
      `SelfSignedCert ${set}-initial-cert`,
      `RandomId ${set}-initial-pin`,
    ];
    const issued = (name) => [
      `PrivateKey ${name}-initial-key`,
      `CertRequest ${name}-initial-request`,
      `LocallySignedCert ${name}-initial-cert`,
      `Secret ${name}`,
      `SecretPatch ${name}-data`,
    ];
    const expected = [
      ...["Mesh m", "RandomId m-owner", "Namespace m-namespace"],
      ...["NamespaceExemption m-exempt-kube-system", "NamespacePatch m-exempt-kube-system"],
      ...["IdentityIssuer m-identity", "CertificateAuthorities m-identity-anchors", ...root("m-identity-anchors")],
      ...[
        "ConfigMap m-identity-trust-roots",
        "ConfigMapPatch m-identity-trust-roots-data",
        ...issued("m-identity-issuer"),
      ],
      ...[
        "WebhookCertificates m-serving",
        "CertificateAuthorities m-serving-authorities",
        ...root("m-serving-authorities"),
      ],
      ...["proxy-injector", "sp-validator", "policy-validator"].flatMap((name) => issued(`m-serving-${name}`)),
      ...[
        "ControlPlane m-control-plane",
        "DeletionProtection m-is-protected-until-an-update-sets-deletionProtection-to-false",
        "RandomId m-control-plane-crds-applied",
        "Chart m-control-plane",
        "ConfigMapPatch m-control-plane-config",
      ],
      ...["AdmissionWebhooks m-webhooks", "MutatingWebhookConfiguration m-webhooks-proxy-injector"],
      ...["sp", "policy"].map((name) => `ValidatingWebhookConfiguration m-webhooks-${name}-validator`),
    ];
    assert.deepEqual(resources.map((resource) => `${kindOf(resource)} ${resource.name}`).sort(), expected.sort());
    assert.equal(resources.filter(({ type }) => type.startsWith("linkerd:index:")).length, 9);
  });

  it("registers the webhook configurations last, and every object under its provider", async () => {
    const { resources } = await run(() => new linkerd.Mesh("m", {}, { provider: new k8s.Provider("own") }));
    const objects = resources.filter(({ type }) => type.startsWith("kubernetes:"));
    assert.deepEqual(
      objects.filter(({ provider }) => !provider?.includes("::own::")),
      [],
    );
    assert.deepEqual(
      objects.slice(-3).filter(({ type }) => !type.endsWith("WebhookConfiguration")),
      [],
    );
  });

  it("has public outputs, and helmValues with the real bundles", async () => {
    const { component } = await run(() => new linkerd.Mesh("m"));
    const { trustAnchorsPem, webhookCaBundlePem, helmValues, expiries, nextStep } = component;
    const outputs = pulumi.output({ trustAnchorsPem, webhookCaBundlePem, helmValues, expiries, nextStep });
    assert.equal(await pulumi.isSecret(outputs), false);
    const values = await value(helmValues);
    assert.equal(values.identityTrustAnchorsPEM, await value(trustAnchorsPem));
    assert.equal(values.profileValidator.caBundle, await value(webhookCaBundlePem));
  });

  it("excludes kube-system by name on an old Linkerd where it does not label it", async () => {
    const args = {
      linkerdVersion: "2.11",
      highAvailability: true,
      exemptNamespaces: [],
      controlPlane: { enabled: false },
    };
    const { inputs } = await run(() => new linkerd.Mesh("m", args));
    const { matchExpressions } = inputs("MutatingWebhookConfiguration")[0].webhooks[0].namespaceSelector;
    assert.deepEqual(matchExpressions.at(-1), {
      key: "kubernetes.io/metadata.name",
      operator: "NotIn",
      values: ["kube-system"],
    });
  });

  it("registers nothing when its args are bad", async () => {
    const { resources } = await run(() =>
      assert.throws(() => new linkerd.Mesh("m", { createNamespace: pulumi.output(true) }), linkerd.InputError),
    );
    assert.deepEqual(resources, []);
  });
});
