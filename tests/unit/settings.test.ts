import assert from "node:assert/strict";
import fc from "fast-check";
import { cappedLifetime, lifetimeOf } from "../../core/pki/lifetimes";
import { GRAMMARS } from "../../core/args/schemas";
import { structureProblems } from "../../core/args/structure";
import { plaintextKeyProblems, readConfig } from "../../stacks/config";
import * as pki from "../support/pki";

/** Config as Pulumi hands it over: text under qualified keys. */
function read(config) {
  const entries = Object.entries({ kubeContext: "prod", ...config }).filter(([, value]) => value !== undefined);
  const all = entries.map(([key, value]) => [
    `linkerd-mesh:${key}`,
    typeof value === "string" ? value : JSON.stringify(value),
  ]);
  return readConfig("linkerd-mesh", "prod", { ...Object.fromEntries(all), "other:key": "x" });
}

describe("a stack's config", () => {
  it("takes text for flags and numbers, as `pulumi config set` writes them, and keeps names as text", () => {
    const config = read({ highAvailability: "true", propagationSeconds: "30", kubeContext: "123", namespace: "42" });
    assert.deepEqual(config, { highAvailability: true, propagationSeconds: 30, kubeContext: "123", namespace: "42" });
  });

  const selector = (namespaceSelector) => ({ webhooks: { proxyInjector: { namespaceSelector } } });
  const values = (given) => ({ controlPlane: { values: given } });
  for (const [config, message] of [
    [{ kubeContext: undefined }, /kubeContext: is required/],
    [{ webhooks: { proxyinjector: {} } }, /webhooks.proxyinjector: unknown key. Did you mean "proxyInjector"/],
    [{ issuer: { colour: 1 } }, /issuer.colour: unknown key. The keys here are validityHours, /],
    [{ highAvailability: "yes" }, /highAvailability: "yes" is not valid: use true or false/],
    [{ linkerdVersion: 2.2 }, /1 problem\n.*linkerdVersion: .*write "2.20", in quotes/],
    [{ linkerdVersion: "2.99" }, /linkerdVersion: "2.99" is not valid: use a milestone/],
    [{ linkerdVersion: "2.11" }, /older than 2.14.*controlPlane.enabled/],
    [{ linkerdVersion: "enterprise-2.18.1" }, /controlPlane.charts: is required/],
    [{ linkerdVersion: "edge-23.12.1" }, /controlPlane.chartVersion: is required/],
    [{ namespace: "kube-system" }, /namespace: "kube-system" belongs to Kubernetes/],
    [{ exemptNamespaces: ["ok", "Not_ok"] }, /exemptNamespaces\[1\]: "Not_ok" is not valid/],
    [
      { issuer: { validityHours: 100, earlyRenewalHours: 100 } },
      /issuer.earlyRenewalHours: 100 is not below validityHours, 100/,
    ],
    [{ issuer: { validityHours: 48, earlyRenewalHours: 12 } }, /12 hours is less than the 24 hours/],
    [{ trustAnchors: { authorities: {} } }, /trustAnchors.authorities: is empty/],
    [{ trustAnchors: { authorities: { a: {}, b: null } } }, /trustAnchors.signer: is required with several roots/],
    [{ trustAnchors: { signer: "inital" } }, /Did you mean "initial"/],
    [
      { trustAnchors: { authorities: { "My Root": {} } } },
      /authorities\["My Root"\]: "My Root" is not valid: use up to 63/,
    ],
    [{ trustAnchors: { abandon: ["initial"] } }, /abandon\[0\]: .*fingerprint/],
    [
      { webhooks: { spValidator: { failurePolicy: "fail", timeoutSeconds: 31 } } },
      /use "Fail" or "Ignore"[^]*the limit is 30/,
    ],
    [
      selector({ matchExpressions: [{ key: "a", operator: "In" }] }),
      /matchExpressions\[0\].values: is required with In/,
    ],
    [selector({ matchLabels: { mesh: true } }), /matchLabels.mesh: true is not valid: use text/],
    [{ webhooks: { enabled: false } }, /webhooks.enabled: false is for a chart that is installed elsewhere/],
    [
      { webhooks: { enabled: false, spValidator: { timeoutSeconds: 3 } }, controlPlane: { enabled: false } },
      /spValidator.timeoutSeconds: the chart has no value/,
    ],
    [
      { linkerdVersion: "2.8", controlPlane: { enabled: false }, webhooks: { policyValidator: {} } },
      /2.8 has no such webhook/,
    ],
    [
      values({ identityTrustDomain: "other" }),
      /values.identityTrustDomain: "other" contradicts .*"cluster.local".*use trustDomain/,
    ],
    [values({ identity: null }), /values.identity: null would erase/],
    [values({ profileValidator: { keyPEM: "x" } }), /profileValidator.keyPEM: .*use webhookCertificates/],
  ]) {
    it(`is refused with ${JSON.stringify(config)}`, () => assert.throws(() => read(config), message));
  }

  it("allows a chart value that agrees with ours, and a 48-hour issuer", () => {
    assert.ok(
      read({ ...values({ identity: { issuer: { scheme: "kubernetes.io/tls" } } }), issuer: { validityHours: 48 } }),
    );
  });

  it("needs the signer's key unless everything below it is supplied", async () => {
    const root = await pki.root();
    const trustAnchors = { authorities: { own: { certPem: root.certPem } } };
    const issuer = pki.pems(await pki.issuer(root));
    assert.throws(() => read({ trustAnchors }), /trustAnchors.authorities.own.privateKeyPem: is required/);
    assert.throws(() => read({ issuer }), /issuer: is supplied, but the signer "initial" is a generated root/);
    assert.throws(() => read({ trustAnchors, issuer, certManager: { enabled: true } }), /certManager would replace it/);
    assert.ok(read({ trustAnchors, issuer }));
  });

  it("is refused for a private key that is not a secret", async () => {
    const { privateKeyPem } = await pki.root();
    const problems = plaintextKeyProblems({ "p:issuer": privateKeyPem, "p:trustAnchors": privateKeyPem }, ["p:issuer"]);
    assert.equal(problems.length, 1);
    assert.match(
      `${problems[0].path} ${problems[0].message}`,
      /^p:trustAnchors holds a private key in clear.*--secret/,
    );
  });

  it("never shows a key, wherever it was pasted", async () => {
    const { privateKeyPem: key } = await pki.root();
    const line = key.split("\n")[1];
    for (const config of [
      { namespace: key },
      { adopt: line },
      { issuer: { certPem: key } },
      { issuer: { [key]: 1 } },
      { trustAnchors: { signer: key } },
      values({ a: [key] }),
    ]) {
      assert.throws(
        () => read(config),
        ({ name, message }) => name === "InputError" && !message.includes(line.slice(20, 50)),
      );
    }
  });
});

describe("args", () => {
  it("take no Output for what decides which resources exist, and are refused quickly when they never end", () => {
    const later = Promise.resolve("");
    assert.deepEqual(
      structureProblems(GRAMMARS.Mesh.schema, { adopt: later, namespace: later, issuer: { certPem: later } }).map(
        ({ path }) => path,
      ),
      ["adopt"],
    );
    const cycle = {};
    Object.assign(cycle, { a: cycle, b: cycle });
    assert.match(structureProblems(GRAMMARS.Mesh.schema, cycle)[0].message, /nested more than 32 deep/);
  });
});

describe("a lifetime", () => {
  it("by default renews with 90 days left", () =>
    assert.deepEqual(lifetimeOf(), { validityHours: 8760, earlyRenewalHours: 2160 }));

  it("is cut to end before the root, and still renews before it ends", () => {
    const property = fc.property(
      fc.integer({ min: 25, max: 20_000 }),
      fc.double({ min: 1.01, max: 30_000, noNaN: true }),
      (validityHours, left) => {
        const capped = cappedLifetime(lifetimeOf({ validityHours }), left);
        assert.ok(
          capped.validityHours < left &&
            capped.validityHours <= validityHours &&
            capped.earlyRenewalHours < capped.validityHours,
        );
      },
    );
    fc.assert(property, { seed: 2 });
  });

  it("stays the same from the preview of a new root to the next day", () => {
    assert.deepEqual(cappedLifetime(lifetimeOf(), 8760), cappedLifetime(lifetimeOf(), 8760 - 24));
  });
});
