import assert from "node:assert/strict";
import { createPrivateKey } from "node:crypto";
import fc from "fast-check";
import { readPrivateKey } from "../../core/pki/pem";
import { issuerProblems, readSupplied, rootProblems, servingProblems, signingProblems } from "../../core/pki/supplied";
import { proxyNames } from "../../core/linkerd/names";
import { linkerdVersion } from "../../core/linkerd/version";
import { bundleOf, readCertificates } from "../../core/pki/x509";
import { constrained, withPrivateExtension } from "../support/faults/fault";
import * as pki from "../support/pki";

const messages = (problems) => problems.map(({ message }) => message).join("\n");

describe("PEM text", () => {
  let a, b;
  before(async () => {
    [a, b] = [await pki.root(), await pki.root({ algorithm: "RSA-2048" })];
  });

  it("gives the same bytes however it was pasted", () => {
    const pasting = fc.record({
      before: fc.constantFrom("", "\uFEFF", "\n\n", "subject=CN = root\n", '"'),
      newline: fc.constantFrom("\n", "\r\n", "\r", "\n\n", " ", "\\n", "\\r\\n", " \t\n    ", "\n\u00a0", ""),
      after: fc.constantFrom("", "\n", "\n\n ", "\r\n"),
    });
    const property = fc.property(pasting, ({ before, newline, after }) => {
      const paste = (text) => before + text.trim().replaceAll("\n", newline) + after;
      assert.equal(bundleOf(readCertificates(paste(a.certPem + b.certPem))), (a.certPem + b.certPem).trim());
      assert.equal(readPrivateKey(paste(a.privateKeyPem)).pkcs8Pem, a.privateKeyPem);
    });
    fc.assert(property, { seed: 1 });
  });

  it("gives PKCS#8 for every encoding that openssl and step write", () => {
    const parameters = "-----BEGIN EC PARAMETERS-----\nBggqhkjOPQMBBw==\n-----END EC PARAMETERS-----\n";
    assert.equal(readPrivateKey(parameters + pki.sec1(a.privateKeyPem)).pkcs8Pem, a.privateKeyPem);
    assert.equal(
      readPrivateKey(createPrivateKey(b.privateKeyPem).export({ type: "pkcs1", format: "pem" })).pkcs8Pem,
      b.privateKeyPem,
    );
  });

  it("is refused with the cause, and never quoted", () => {
    const encrypted = (type) =>
      createPrivateKey(a.privateKeyPem).export({ type, format: "pem", cipher: "aes-256-cbc", passphrase: "x" });
    for (const [read, text, cause] of [
      [readCertificates, "", /is empty/],
      [readCertificates, "./ca.crt", /not its path/],
      [readCertificates, btoa(a.certPem), /encoded as base64/],
      [readCertificates, a.certPem.slice(0, 200), /without its BEGIN or END line/],
      [readCertificates, a.certPem.replace(/\n.{64}/, ""), /damaged/],
      [readCertificates, a.certPem + a.privateKeyPem, /holds a PRIVATE KEY block/],
      [readCertificates, a.certPem + " ".repeat(1024 * 1024), /limit of 1 MiB/],
      [readPrivateKey, a.certPem, /no private key/],
      [readPrivateKey, a.privateKeyPem + b.privateKeyPem, /2 private keys/],
      [readPrivateKey, encrypted("pkcs8"), /is encrypted/],
      [readPrivateKey, encrypted("sec1"), /is encrypted/],
    ]) {
      assert.throws(
        () => read(text),
        ({ message }) => cause.test(message) && !/[A-Za-z0-9+/]{20}/.test(message),
        String(cause),
      );
    }
  });
});

describe("a supplied certificate", () => {
  const HOST = "linkerd-proxy-injector.linkerd.svc";
  const file = (...parts) => readCertificates(parts.map(({ certPem }) => certPem).join(""));
  const asIssuer = (root, ...parts) =>
    messages(issuerProblems(file(...parts), { proxies: proxyNames("linkerd", "cluster.local") }, file(root)[0]));
  let root;
  before(async () => (root = await pki.root()));

  it("is a sound issuer under an RSA anchor, or below an intermediate", async () => {
    const [rsa, middle] = [
      await pki.root({ algorithm: "RSA-2048" }),
      await pki.issuer(root, { name: "middle", pathLength: 1 }),
    ];
    assert.equal(asIssuer(rsa, await pki.issuer(rsa)), "");
    assert.equal(asIssuer(root, await pki.issuer(middle, { usages: ["serverAuth", "clientAuth"] }), middle), "");
    assert.match(
      messages(issuerProblems(file(await pki.issuer(rsa)), { version: linkerdVersion("2.11") })),
      /signed with RSA-SHA256/,
    );
  });

  for (const [options, cause] of [
    [{ algorithm: "P-521" }, /is P-521/],
    [{ algorithm: "RSA-2048" }, /is RSA-2048/],
    [{ ca: false, pathLength: undefined }, /is not a CA/],
    [{ certSign: false }, /keyCertSign/],
    [{ usages: ["serverAuth"] }, /without both serverAuth and clientAuth/],
    [{ usages: ["any"] }, /without both serverAuth and clientAuth/],
  ]) {
    it(`is refused as an issuer with ${JSON.stringify(options)}`, async () => {
      assert.match(asIssuer(root, await pki.issuer(root, options)), cause);
    });
  }

  it("is refused under another root, also one of the same name, and under a path length of 0", async () => {
    const [twin, narrow] = [await pki.root({ name: root.subject.slice(3) }), await pki.root({ pathLength: 0 })];
    assert.match(asIssuer(root, await pki.issuer(twin)), /is not signed by the signer/);
    const middle = await pki.issuer(narrow, { name: "middle", pathLength: 1 });
    assert.match(asIssuer(narrow, await pki.issuer(middle), middle), /path length of 0/);
  });

  it("serves a webhook only with the exact SAN and serverAuth", async () => {
    const judge = async (options) =>
      messages(servingProblems(file(await pki.serving(root, HOST, options)), HOST, file(root)[0]));
    assert.equal(await judge({}), "");
    assert.match(await judge({ dnsNames: [] }), RegExp(`has no SAN. Issue it with the DNS SAN ${HOST}`));
    assert.match(await judge({ dnsNames: [`${HOST}.cluster.local`] }), /Issue it with the DNS SAN/);
    assert.match(await judge({ usages: ["clientAuth"] }), /without serverAuth/);
    assert.match(await judge({ algorithm: "Ed25519" }), /has a ed25519 key/);
  });

  it("is refused where Go's verifier would refuse it", async () => {
    const narrow = await pki.root(constrained("permits", "example.test"));
    const leaf = file(await pki.serving(narrow, HOST));
    assert.match(messages(servingProblems(leaf, HOST, file(narrow)[0])), /name constraints that rule out/);
    assert.match(messages(signingProblems(file(narrow)[0], HOST)), /name constraints that rule out/);
    assert.deepEqual(signingProblems(file(narrow)[0], "identity.linkerd.example.test"), []);
    assert.match(asIssuer(root, await pki.issuer(root, withPrivateExtension(true))), /critical extension/);
  });

  it("is checked for its dates and its key, and as a root for being one CA", async () => {
    const judge = (text) => messages(readSupplied(text, new Date()).problems);
    assert.match(judge(await pki.root({ days: -1 })), /expired on/);
    assert.match(judge(await pki.root({ startsInDays: 1 })), /not valid until/);
    assert.match(judge({ ...root, privateKeyPem: (await pki.root()).privateKeyPem }), /does not match its private key/);
    assert.match(
      messages(rootProblems(file(await pki.serving(root, HOST), root))),
      /is not a CA[^]*Give each root its own name/,
    );
  });
});
