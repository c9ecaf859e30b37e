import * as assert from "node:assert/strict";
import { policiesIn, runPack, UNKNOWN } from "../../support/policy-run";

const CA = { isCaCertificate: true, allowedUses: ["cert_signing"], validityPeriodHours: 8760 };
const P256 = { algorithm: "ECDSA", ecdsaCurve: "P256" };

/** A first preview of an anchor, an issuer and the two objects that will hold them. */
function preview({
  rootKey = P256,
  issuerKey = P256,
  root = {},
  issuer = {},
  trustOther = false,
  fromTls = true,
} = {}) {
  const resources = [];
  const add = (type, name, props, sources = {}) => {
    const unknown = Object.fromEntries(Object.keys(sources).map((key) => [key, UNKNOWN]));
    resources.push({ type, name, props: { ...unknown, ...props }, sources });
    return resources.at(-1);
  };
  const key = (name, props) => add("tls:index/privateKey:PrivateKey", name, props);
  const selfSigned = (name, signer) =>
    add("tls:index/selfSignedCert:SelfSignedCert", name, { ...CA, ...root }, { privateKeyPem: [signer] });

  const [signer, own] = [key("root", rootKey), key("issuer", issuerKey)];
  const anchor = selfSigned("root", signer);
  const trusted = trustOther ? selfSigned("other", key("other", P256)) : anchor;
  const request = add("tls:index/certRequest:CertRequest", "issuer", {}, { privateKeyPem: [own] });
  const sources = { certRequestPem: [request], caCertPem: [anchor], caPrivateKeyPem: [signer] };
  const certificate = add("tls:index/locallySignedCert:LocallySignedCert", "issuer", { ...CA, ...issuer }, sources);
  const metadata = (name) => ({ metadata: { name, namespace: "linkerd" } });
  const data = fromTls ? [certificate, own, trusted] : [add("vault:generic/secret:Secret", "vault", {})];
  add("kubernetes:core/v1:Secret", "issuer", metadata("linkerd-identity-issuer"), { data });
  add("kubernetes:core/v1:ConfigMap", "roots", metadata("linkerd-identity-trust-roots"), { data: [trusted] });
  return runPack(resources);
}

describe("the packs on certificates that tls resources have yet to issue", () => {
  it("passes good inputs, with nothing unchecked", () => {
    assert.deepEqual(preview(), []);
    assert.deepEqual(preview({ rootKey: { algorithm: "RSA" } }), []);
    assert.deepEqual(preview({ issuer: { allowedUses: ["cert_signing", "server_auth", "client_auth"] } }), []);
  });

  const cases = [
    ["the provider's default curve", { issuerKey: { algorithm: "ECDSA" } }, /"issuer" issues .* is P-224/],
    ["an RSA issuer", { issuerKey: { algorithm: "RSA" } }, /is RSA-2048 signed with ECDSA-SHA256/],
    [
      "a P-384 anchor",
      { rootKey: { ...P256, ecdsaCurve: "P384" } },
      /"root" issues .* is P-384 signed with ECDSA-SHA384/,
    ],
    ["an issuer that is no CA", { issuer: { isCaCertificate: false } }, /"issuer" issues .* is not a CA/],
    ["an anchor that may not sign", { root: { allowedUses: ["crl_signing"] } }, /"root" issues .* may not sign/],
    ["an issuer for servers only", { issuer: { allowedUses: ["cert_signing", "server_auth"] } }, /without both/],
    ["a bundle of another root", { trustOther: true }, /is not signed by any certificate in ca-bundle\.crt/],
  ];
  for (const [name, inputs, message] of cases) {
    it(`blocks ${name}`, () => {
      const blocking = preview(inputs).filter(({ level }) => level === "mandatory");
      assert.match(blocking.map((violation) => violation.message).join("\n"), message);
    });
  }

  it("advises on a short life", () => {
    const [advice, ...others] = preview({ issuer: { validityPeriodHours: 48 } });
    assert.deepEqual([advice.policy, others], ["certificate-expiry", []]);
    assert.match(advice.message, /lasts 48 hours/);
  });

  it("reports what the inputs do not tell", () => {
    assert.deepEqual(policiesIn(preview({ issuerKey: { algorithm: UNKNOWN } })), ["unchecked"]);
    assert.deepEqual(policiesIn(preview({ fromTls: false })), ["unchecked"]);
  });
});
