import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { createPrivateKey, X509Certificate } from "node:crypto";
import * as k8s from "@pulumi/kubernetes";
import * as pulumi from "@pulumi/pulumi";
import { RandomId } from "@pulumi/random";
import * as tls from "@pulumi/tls";
import { readCertificates, SERVER_AUTH } from "../../core/pki/x509";
import { Mesh } from "../../index";
import { ROOT } from "../../sandbox/paths";
import { linkerdMocks } from "../../testing";

const valueOf = (output) => new Promise((resolve) => output.apply(resolve));

describe("linkerdMocks", () => {
  async function use(own = undefined) {
    const mocks = linkerdMocks(own);
    await pulumi.runtime.setMocks(mocks, "project", "stack", false);
    return mocks;
  }

  it("is what a component asks for under mocks that only echo", () => {
    // A process of its own, since nothing takes the refusal.
    const script = `
      const newResource = ({ name, inputs }) => ({ id: name, state: inputs });
      require("@pulumi/pulumi").runtime.setMocks({ newResource, call: ({ inputs }) => inputs })
        .then(() => new (require("./dist").Mesh)("mesh"));`;
    const { stderr } = spawnSync(process.execPath, ["-e", script], { cwd: ROOT, encoding: "utf8", timeout: 60_000 });
    assert.match(stderr, /gets no value from these mocks\. Use linkerdMocks\(\)/);
  });

  for (const [keyAlgorithm, label, args] of [
    ["P-384", "EC PRIVATE KEY", { algorithm: "ECDSA", ecdsaCurve: "P384" }],
    ["RSA-2048", "RSA PRIVATE KEY", { algorithm: "RSA" }],
    ["ed25519", "PRIVATE KEY", { algorithm: "ED25519" }],
  ]) {
    it(`issues what was asked for with ${keyAlgorithm} keys`, async () => {
      await use();
      const [caKey, key] = ["ca", "leaf"].map((name) => new tls.PrivateKey(name, args).privateKeyPem);
      const ca = new tls.SelfSignedCert("ca", {
        privateKeyPem: caKey,
        subject: { commonName: "root", organization: "Acme, Inc." },
        isCaCertificate: true,
        maxPathLength: 2,
        allowedUses: ["cert_signing"],
        validityPeriodHours: 100,
      });
      const { certRequestPem } = new tls.CertRequest("leaf", {
        privateKeyPem: key,
        subject: { commonName: "leaf" },
        dnsNames: ["a.example"],
        ipAddresses: ["127.0.0.1"],
      });
      const issued = new tls.LocallySignedCert("leaf", {
        certRequestPem,
        caCertPem: ca.certPem,
        caPrivateKeyPem: caKey,
        allowedUses: ["digital_signature", "server_auth"],
        validityPeriodHours: 5,
      });

      const [root, leaf] = readCertificates(await valueOf(pulumi.concat(ca.certPem, issued.certPem)));
      assert.ok(root.isSignedBy(root) && leaf.isSignedBy(root));
      assert.equal(new X509Certificate(root.pem).subject, "O=Acme\\, Inc.\nCN=root");
      assert.deepEqual([root.details.isCa, root.details.pathLength, root.details.maySignCertificates], [true, 2, true]);
      assert.deepEqual([leaf.details.isCa, leaf.details.maySignCertificates], [false, false]);
      assert.equal(leaf.keyAlgorithm, keyAlgorithm);
      assert.equal(leaf.subjectAltNames, "DNS:a.example, IP Address:127.0.0.1");
      assert.deepEqual(leaf.extendedKeyUsage, [SERVER_AUTH]);
      assert.equal(leaf.notAfter - leaf.notBefore, 5 * 3_600_000);
      assert.deepEqual(new Date(await valueOf(issued.validityEndTime)), leaf.notAfter);
      assert.match(await valueOf(key), RegExp(`^-----BEGIN ${label}-----`));
      assert.ok(leaf.matchesKey(createPrivateKey(await valueOf(key))));
    });
  }

  for (const own of [undefined, { newResource: ({ name, inputs }) => ({ id: name, state: inputs }) }]) {
    it(`gives a guard's refusal of a whole mesh${own ? ", around the user's mocks" : ""}`, async function () {
      this.timeout(60_000);
      const mocks = await use(own);
      new Mesh("mesh", { linkerdVersion: "2.19", controlPlane: { charts: `${ROOT}/tests/e2e/charts` } });
      await assert.rejects(mocks.settled(), /linkerdVersion: is "2.19", but the charts are of edge-26.6.3/);
    });
  }

  it("refuses what it cannot make", async () => {
    const make = (type, inputs) => linkerdMocks().newResource({ type: `tls:index/${type}`, name: "a", inputs });
    await assert.rejects(make("privateKey:PrivateKey", { algorithm: "NOPE" }), /"NOPE" is none of/);
    const { privateKeyPem } = (await make("privateKey:PrivateKey", { algorithm: "ECDSA" })).state;
    await assert.rejects(make("certRequest:CertRequest", { privateKeyPem }), /P-224 key\. Set ecdsaCurve/);
    await assert.rejects(make("selfSignedCert:SelfSignedCert", { privateKeyPem, allowedUses: ["x"] }), /know "x"/);
  });

  it("draws ids that differ, and keeps their keepers", async () => {
    await use();
    const [a, b] = ["a", "b"].map((name) => new RandomId(name, { byteLength: 8, keepers: { name } }));
    assert.match(await valueOf(a.hex), /^[0-9a-f]{16}$/);
    assert.notEqual(await valueOf(a.hex), await valueOf(b.hex));
    assert.deepEqual(await valueOf(a.keepers), { name: "a" });
  });

  it("records a nested secret as its value, and leaves the output secret", async () => {
    const mocks = await use();
    const map = new k8s.core.v1.ConfigMap("map", { data: { token: pulumi.secret("hidden") } });
    await mocks.settled();
    const { inputs, provider } = mocks.resources.find(({ name }) => name === "map");
    assert.deepEqual([inputs.data, provider], [{ token: "hidden" }, undefined]);
    assert.ok(await pulumi.isSecret(map.data));
  });

  it("leaves other resources and calls to the user's mocks", async () => {
    await use({
      newResource: ({ inputs }) => ({ id: "theirs", state: inputs }),
      call: ({ token }) => ({ token }),
    });
    assert.equal(await valueOf(new k8s.core.v1.ConfigMap("map", {}).id), "theirs");
    assert.notEqual(await valueOf(new RandomId("id", { byteLength: 1 }).id), "theirs");
    assert.deepEqual(await pulumi.runtime.invoke("cloud:index:find", {}), { token: "cloud:index:find" });
  });
});
