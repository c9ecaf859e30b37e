import assert from "node:assert/strict";
import { Survey } from "../../cluster/survey";
import { underFormerSigner } from "../../components/certificates/former";
import { withDefaults } from "../../core/args/defaults";
import { GRAMMARS } from "../../core/args/schemas";
import { problemsOf } from "../../core/args/validate";
import { readCertificates } from "../../core/pki/x509";
import { planRotation } from "../../core/rotation/plan";
import { stagesOf, standstillOf } from "../../core/rotation/stages";
import { planStep } from "../../core/rotation/step";
import { refusalsOf } from "../../core/rotation/words";
import { MemoryCluster } from "../support/memory/cluster";
import * as pki from "../support/pki";

const now = new Date();
const EMPTY = { bundles: [], secrets: [] };
const [roots, issuers] = [{}, {}];
const holding = (holder, certificates) => [{ holder, certificates, changed: new Date(0) }];
const live = (trusted, signer) => ({
  bundles: holding(
    "the bundle",
    trusted.map((name) => roots[name]),
  ),
  secrets: holding("the Secret", [issuers[signer]]),
  haveSigned: [roots[signer].fingerprint],
});
function goal(names, signer, more = {}) {
  const all = names.map((name) => ({ name, certificate: roots[name] }));
  return { roots: all, signer: all[names.indexOf(signer)], abandon: [], retiring: ["old"], ...more };
}
const brief = ({ roots, signer }) => `${roots.map(({ name }) => name).join("+")} by ${signer.name}`;

describe("an automatic rotation", () => {
  before(async () => {
    for (const [name, days] of Object.entries({ old: 3650, next: 3650, expired: -1 })) {
      const root = await pki.root({ days });
      [roots[name]] = readCertificates(root.certPem);
      [issuers[name]] = readCertificates((await pki.issuer(root)).certPem);
    }
  });
  const stages = (wanted, held) => stagesOf(wanted, held, now).map(brief);

  it("may keep the root that signs", () =>
    assert.deepEqual(stages(goal(["old", "next"], "next"), live(["old"], "old")), [
      "next by next",
      "old+next by next",
      "old+next by old",
    ]));

  it("never brings back a root that has left, has expired or is abandoned", () => {
    assert.deepEqual(stages(goal(["old", "next"], "next"), live(["next"], "next")), ["next by next"]);
    const expired = goal(["expired", "next"], "next", { retiring: ["expired"] });
    assert.deepEqual(stages(expired, live(["expired"], "expired")), ["next by next"]);
    const abandoned = goal(["old", "next"], "next", { abandon: [roots.old.fingerprint] });
    assert.deepEqual(stages(abandoned, live(["old"], "old")), ["next by next"]);
  });

  it("has no safe stage for a renamed signer", async () => {
    const cluster = new MemoryCluster();
    const survey = Object.assign(new Survey(cluster, withDefaults({})), { live: async () => live(["old"], "old") });
    assert.equal(await survey.furthest("trustAnchors", goal(["next"], "next")), undefined);
  });

  it("stands still where only the state can be read", () =>
    assert.equal(brief(standstillOf(goal(["old", "next"], "next"), live(["old"], "old"))), "old by old"));

  describe("keeps, under a former signer without a key,", () => {
    const metadata = { name: "linkerd-identity-issuer", namespace: "linkerd" };
    const held = (objects, args, old = { certPem: "old" }) => {
      const trustAnchors = { authorities: { old, next: { certPem: "next" } }, signer: "old" };
      return underFormerSigner(new MemoryCluster(objects), "trustAnchors", withDefaults({ trustAnchors, ...args }));
    };
    const supplied = { issuer: { certPem: "new", privateKeyPem: "new key" } };

    it("the issuer in the Secret", async () => {
      const secret = {
        apiVersion: "v1",
        kind: "Secret",
        metadata,
        data: { "tls.crt": btoa("live"), "tls.key": btoa("key") },
      };
      assert.equal((await held([secret], supplied)).issuer.certPem, "live");
    });

    it("or cert-manager's issuer", async () => {
      const order = {
        apiVersion: "cert-manager.io/v1",
        kind: "Certificate",
        metadata,
        spec: { issuerRef: { name: "former" } },
      };
      assert.deepEqual((await held([order], { certManager: { issuerRef: { name: "new" } } })).certManager.issuerRef, {
        name: "former",
      });
    });

    it("and with a key issues its own", async () =>
      assert.equal((await held([], supplied, {})).issuer.certPem, undefined));
  });

  describe("for a new cluster", () => {
    const peer = (trust) => ({
      name: "west",
      namespace: "linkerd",
      now,
      live: trust,
      dataPlane: { proxies: [], certificateLifetime: 0 },
    });
    const refusals = (wanted, ...peers) =>
      refusalsOf(planRotation(planStep(wanted, EMPTY, now), wanted, EMPTY, { now, propagationSeconds: 0, peers }), now);

    it("joins its peers where they stand", () => {
      const west = peer(live(["old", "next"], "old"));
      const safe = stagesOf(goal(["old", "next"], "next"), EMPTY, now).filter(
        (stage) => refusals(stage, west).length === 0,
      );
      assert.deepEqual(safe.map(brief), ["old+next by next", "old+next by old"]);
      assert.match(refusals(goal(["next"], "next"), peer(live(["old"], "old")))[0].message, /would not share trust/);
    });

    it("may be the first, or come while another is down", () =>
      assert.deepEqual(refusals(goal(["next"], "next"), peer(EMPTY), { name: "north", fault: "down" }), []));
  });
});

describe("the args of a rotation", () => {
  const retiring = { authorities: { initial: { retire: true }, next: {} }, signer: "next" };
  const automatic = { automatic: true };
  for (const [args, expected] of [
    [{ trustAnchors: retiring }, /^trustAnchors.authorities.initial.retire: needs rotation.automatic/],
    [
      { webhookAuthorities: { ...retiring, signer: "initial" }, rotation: automatic },
      /initial.retire: cannot be set on the signer/,
    ],
    [
      { trustAnchors: { authorities: { initial: { retire: true } } }, rotation: automatic },
      /initial.retire: cannot be set on the signer/,
    ],
    [{ rotation: { automatic: "true" } }, /^rotation.automatic: .*without quotes/],
    [{ rotation: { peers: { west: {} } } }, /^rotation.peers.west.context: is required without a kubeconfig/],
    [{ rotation: { peers: { west: { kubeconfig: "" } } } }, /^rotation.peers.west.kubeconfig: "" is not valid/],
    [{ rotation: { peers: ["west"] } }, /^rotation.peers: .*use a map/],
    [{ alerts: true }, /^alerts: .*use an object/],
  ]) {
    it(`refuse ${JSON.stringify(args)}`, () =>
      assert.match(
        problemsOf(GRAMMARS.Mesh.schema, args).map(({ path, message }) => `${path}: ${message}`)[0],
        expected,
      ));
  }
});
