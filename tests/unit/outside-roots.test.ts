import assert from "node:assert/strict";
import { X509Certificate } from "node:crypto";
import { mock } from "node:test";
import * as pulumi from "@pulumi/pulumi";
import * as linkerd from "../../index";
import { linkerdMocks } from "../../testing";
import { locallySignedCert } from "../../testing/tls";
import { constrained } from "../support/faults/fault";
import { allSamples } from "../support/oddities";
import * as pki from "../support/pki";

describe("roots that are held elsewhere", () => {
  let root, mocks, warned;
  before(async () => (root = await pki.root()));
  beforeEach(() => (warned = mock.method(console, "warn", () => {})));
  afterEach(() => mock.restoreAll());

  const warnings = () => warned.mock.calls.map((call) => call.arguments[0]).join("\n");
  const keyless = ({ certPem } = root) => ({ authorities: { own: { certPem } } });
  const inputs = (kind) => mocks.resources.filter(({ type }) => type.endsWith(`:${kind}`)).map((one) => one.inputs);
  async function deploy(make, kind = "IdentityIssuer") {
    await pulumi.runtime.setMocks((mocks = linkerdMocks()), "project", "stack", false);
    const component = new linkerd[kind]("it", typeof make === "function" ? make() : make);
    await mocks.settled();
    return { nextStep: await component.nextStep.promise(), expiries: await component.expiries.promise() };
  }
  const under = async (anchor, options = {}) => ({
    trustAnchors: keyless(anchor),
    issuer: pki.pems(await pki.issuer(anchor, options)),
  });

  it("lead from cert-manager's refusal to issuerRef, which needs no key and no intermediate", async () => {
    const args = { trustAnchors: keyless(), webhookAuthorities: keyless(), controlPlane: { enabled: false } };
    await assert.rejects(
      deploy({ ...args, certManager: { enabled: true } }, "Mesh"),
      /give its key, or name the issuer that holds it in certManager.issuerRef[^]*certManager.webhookIssuerRef/,
    );
    const certManager = { issuerRef: { name: "vault", kind: "ClusterIssuer" }, webhookIssuerRef: { name: "hooks" } };
    await deploy({ ...args, certManager }, "Mesh");
    assert.deepEqual(
      inputs("Certificate")
        .map(({ spec }) => Object.values(spec.issuerRef).sort().join())
        .sort(),
      ["ClusterIssuer,cert-manager.io,vault", ...Array(3).fill("Issuer,cert-manager.io,hooks")],
    );
    assert.deepEqual([...inputs("Issuer"), ...inputs("PrivateKey")], []);
  });

  it("refuse an issuerRef under a generated root, or of a kind that its group lacks", async () => {
    await assert.rejects(
      deploy({ certManager: { issuerRef: { name: "vault" } } }),
      /"initial", which is a generated root/,
    );
    const issuerRef = { name: "pca", kind: "AWSPCAIssuer" };
    await assert.rejects(deploy({ trustAnchors: keyless(), certManager: { issuerRef } }), /external issuer's group/);
  });

  it("take an IssuerRequest's certificate, unless the CA has cut it short", async () => {
    const signed = (validityHours, validityPeriodHours) => () => {
      const { csrPem, privateKeyPem } = new linkerd.IssuerRequest("issuer", { validityHours });
      const ca = { caCertPem: root.certPem, caPrivateKeyPem: root.privateKeyPem, isCaCertificate: true };
      const sign = (certRequestPem) =>
        locallySignedCert({ ...ca, certRequestPem, validityPeriodHours, allowedUses: ["cert_signing"] });
      return { trustAnchors: keyless(), issuer: { certPem: csrPem.apply(sign).certPem, privateKeyPem } };
    };
    await assert.rejects(deploy(signed(undefined, 768)), /"issuer" counts on longer.* Set its validityHours to 76[78]/);
    assert.equal((await deploy(signed(767, 767))).nextStep, "trustAnchors: No rotation is under way.");
    assert.equal(warnings(), "");
  });

  it("say in nextStep that a supplied issuer nears its end, which may be an intermediate's", async () => {
    const middle = await pki.issuer(root, { name: "middle", pathLength: 1, days: 20 });
    const { certPem, privateKeyPem } = await pki.issuer(middle);
    const { nextStep, expiries } = await deploy({
      trustAnchors: keyless(),
      issuer: { certPem: certPem + middle.certPem, privateKeyPem },
    });
    assert.equal(Date.parse(expiries.issuer), Date.parse(new X509Certificate(middle.certPem).validTo));
    assert.equal(
      nextStep,
      `trustAnchors: issuer.certPem ends on ${expiries.issuer}, and a supplied certificate is yours to renew.`,
    );
  });

  it("take an issuer that ends after its root, and warn only if it is by more than a day", async () => {
    await deploy(await under(root, { days: 3650.001 }));
    assert.equal(warnings(), "");
    await deploy(await under(root, { days: 4000 }));
    assert.match(warnings(), /issuer.certPem ends after its root, and stops working with it on/);
  });

  it("adopt an anchor with a path length of 0, and refuse it for a new mesh", async () => {
    const args = await under(await pki.root({ pathLength: 0 }));
    await assert.rejects(deploy(args), /has a path length of 0/);
    await deploy({ ...args, adopt: true });
    assert.match(warnings(), /path length of 0.* Linkerd runs with it/);
  });

  it("refuse to generate under an anchor that rules out the proxies, and do not pin it", async () => {
    for (const [options, cause] of [
      [{ usages: ["clientAuth"] }, /its signer .* without serverAuth/],
      [
        constrained("excludes", "serviceaccount.identity.linkerd.cluster.local"),
        /rule out linkerd-destination.linkerd/,
      ],
    ]) {
      await assert.rejects(
        deploy({ trustAnchors: { authorities: { own: pki.pems(await pki.root(options)) } } }),
        cause,
      );
      assert.ok(!JSON.stringify(inputs("RandomId")).includes("BEGIN CERTIFICATE"));
    }
  });

  it("refuse a negative serial only for the releases that do", async () => {
    const { root: certPem, file, key } = allSamples().find(({ title }) => title === "anchor: a negative serial");
    const args = { trustAnchors: keyless({ certPem }), issuer: { certPem: file, privateKeyPem: key } };
    await deploy({ ...args, linkerdVersion: "2.17" });
    await assert.rejects(deploy({ ...args, linkerdVersion: "2.18" }), /has a negative serial number/);
  });

  it("give the issuer a subject of its own under an anchor that has its name", async () => {
    const own = pki.pems(await pki.root({ name: "identity.linkerd.cluster.local" }));
    await deploy({ trustAnchors: { authorities: { own } } });
    const { subject, issuer } = new X509Certificate(Buffer.from(inputs("SecretPatch")[0].data["tls.crt"], "base64"));
    assert.notEqual(subject, issuer);
  });
});
