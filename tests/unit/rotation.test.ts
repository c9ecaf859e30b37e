import assert from "node:assert/strict";
import { bundleOf, readCertificates, sha256 } from "../../core/pki/x509";
import { caBundleIn, certificateIn, proxyCertificateLifetime } from "../../core/rotation/live";
import { proxyOf } from "../../core/rotation/proxies";
import { dependsOnPods, planStep } from "../../core/rotation/step";
import { outlookOf, planRotation } from "../../core/rotation/plan";
import { nextStep, refusalsOf, restartCommands } from "../../core/rotation/words";
import { DAY, HOUR } from "../../core/time";
import * as pki from "../support/pki";

const now = new Date();
const workload = { kind: "Deployment", namespace: "apps", name: "web" };
const ago = (milliseconds) => new Date(now.getTime() - milliseconds);

describe("a rotation step", () => {
  const roots = {};
  const leaves = {};
  before(async () => {
    for (const [name, days] of Object.entries({ a: 3650, b: 3650, junk: 3650, expired: -1, ending: 80 })) {
      const root = await pki.root({ name, days });
      [roots[name]] = readCertificates(root.certPem);
      [leaves[name]] = readCertificates((await pki.issuer(root)).certPem);
    }
  });

  const wanting = (names, signer, abandon = []) => {
    const all = names.map((name) => ({ name, certificate: roots[name] }));
    return {
      roots: all,
      signer: all.find(({ name }) => name === signer),
      abandon: abandon.map((name) => roots[name].fingerprint),
    };
  };
  const holding = (bundles, signers, haveSigned = signers) => ({
    bundles: bundles.map((names, i) => ({
      holder: `bundle ${i}`,
      certificates: names.map((name) => roots[name]),
      changed: ago(HOUR),
    })),
    secrets: signers.map((name) => ({ holder: "secret", certificates: [leaves[name]], changed: ago(HOUR) })),
    haveSigned: haveSigned?.map((name) => roots[name].fingerprint),
  });
  const plan = (wanted, live, proxies = undefined) =>
    planRotation(planStep(wanted, live, now), wanted, live, {
      now,
      propagationSeconds: 180,
      dataPlane: proxies && { proxies, certificateLifetime: DAY },
    });
  const verdict = (wanted, live, proxies = undefined) =>
    refusalsOf(plan(wanted, live, proxies), now)
      .map(({ message }) => message)
      .join();

  it("needs no pods for a first install, no change, an added root or its undoing", () => {
    for (const [wanted, live] of [
      [wanting(["a", "b"], "b"), holding([], [])],
      [wanting(["a"], "a"), holding([["a"]], ["a"])],
      [wanting(["a", "b"], "a"), holding([["a"]], ["a"])],
      [wanting(["a"], "a"), holding([["a", "b"]], ["a"])],
    ]) {
      assert.equal(dependsOnPods(planStep(wanted, live, now)), false);
      assert.equal(verdict(wanted, live), "");
    }
  });

  it("never blocks the repair of an overwritten bundle or Secret", () => {
    assert.equal(verdict(wanting(["a"], "a"), holding([["junk"]], ["a"])), "");
    assert.equal(verdict(wanting(["a"], "a"), holding([["a"]], ["junk"], ["a"])), "");
    assert.equal(verdict(wanting(["a"], "a"), holding([["a"]], [])), "");
  });

  it("holds the signer back while one configuration lacks the new root", () => {
    assert.match(verdict(wanting(["a", "b"], "b"), holding([["a", "b"], ["a"]], ["a"])), /missing from bundle 1/);
  });

  it("keeps a root while a live Secret is still signed by it", () => {
    assert.match(
      verdict(wanting(["b"], "b"), holding([["a", "b"]], ["a", "b"])),
      /make "b" the signer and remove "CN=a" at once/,
    );
  });

  it("swaps at once only a root that has expired, or is abandoned by its own fingerprint", () => {
    assert.equal(verdict(wanting(["b"], "b"), holding([["expired"]], ["expired"])), "");
    assert.equal(verdict(wanting(["b"], "b", ["a"]), holding([["a"]], ["a"])), "");
    assert.match(verdict(wanting(["b"], "b", ["junk"]), holding([["a"]], ["a"])), RegExp(roots.a.fingerprint));
  });

  it("takes every root for a former signer where no record was kept", () => {
    const proxies = [{ workload, created: ago(2 * HOUR) }];
    assert.match(
      verdict(wanting(["a"], "a"), holding([["a", "b"]], ["a"], null), proxies),
      /Wait 24 hours[^]*rollout restart deployment\/web/,
    );
  });

  it("trusts a control-plane pod only if it started after the bundle changed, with its hash", () => {
    const text = bundleOf([roots.a, roots.b]);
    const judge = (proxy) =>
      verdict(wanting(["a", "b"], "b"), holding([["a", "b"]], ["a"]), [{ workload, created: now, ...proxy }]);
    assert.equal(judge({ bundleHash: sha256(text) }), "");
    assert.equal(judge({ bundleHash: sha256(`${text}\n`) }), "");
    assert.match(judge({ bundleHash: sha256(roots.a.pem) }), /not trusted by 1 pod/);
    assert.match(judge({ bundleHash: sha256(text), created: ago(2 * HOUR) }), /not trusted by 1 pod/);
  });

  it("is planned as data: the phase, what comes next, and what holds it up", () => {
    const live = holding([["a", "b"]], ["a"]);
    live.bundles[0].changed = now;
    const { phase, next, blockers } = plan(wanting(["a", "b"], "b"), live, [{ workload, created: ago(HOUR) }]);
    assert.deepEqual([phase, next.map(({ action, root }) => [action, root.name])], ["switched", [["remove", "a"]]]);
    assert.deepEqual(blockers, [
      { kind: "wait", holders: ["bundle 0"], until: ago(-181_000) },
      { kind: "workload", workloads: [workload], orUntil: undefined },
    ]);
  });

  it("says where the rotation stands", () => {
    const say = (wanted, signed) =>
      nextStep(
        "trustAnchors",
        wanted.signer.name,
        outlookOf(
          wanted,
          signed.map((name) => roots[name].fingerprint),
          now,
        ),
      );
    assert.match(say(wanting(["a"], "a"), ["a"]), /No rotation is under way/);
    assert.match(say(wanting(["ending"], "ending"), ["ending"]), /"ending" ends on .* Start a rotation/);
    assert.match(
      say(wanting(["a", "b"], "a"), ["a"]),
      /Step 1 of 3.*restart every meshed workload, then set signer to "b"/,
    );
    assert.match(say(wanting(["a", "b"], "b"), ["a", "b"]), /Step 2 of 3.*remove "a"/);
  });
});

describe("a pod's proxy", () => {
  const container = {
    name: "linkerd-proxy",
    env: [{ name: "LINKERD2_PROXY_IDENTITY_TRUST_ANCHORS", value: "bundle" }],
  };
  const pod = (metadata = {}, spec = { containers: [container] }, phase = "Pending") =>
    proxyOf({ metadata: { name: "p", namespace: "apps", ...metadata }, spec, status: { phase } }, "linkerd");
  const owned = (kind, name) =>
    restartCommands([
      pod({ labels: { "pod-template-hash": "5d" }, ownerReferences: [{ kind, name, controller: true }] }).workload,
    ]);

  it("is found among containers and init containers", () => {
    assert.equal(pod().bundle, "bundle");
    assert.equal(pod({}, { containers: [], initContainers: [container] }).bundle, "bundle");
  });

  it("does not count when absent, ended, or in another control plane's mesh", () => {
    assert.equal(pod({}, { containers: [{ name: "app" }] }), undefined);
    assert.equal(pod({}, undefined, "Succeeded"), undefined);
    assert.equal(pod({ labels: { "linkerd.io/control-plane-ns": "other" } }), undefined);
  });

  it("is restarted through its workload, unless the owner's name is unfit for a shell", () => {
    assert.equal(owned("ReplicaSet", "web-5d"), "kubectl -n apps rollout restart deployment/web");
    assert.equal(owned("StatefulSet", "db"), "kubectl -n apps rollout restart statefulset/db");
    assert.equal(owned("Job", "once"), "kubectl -n apps delete pod/p");
    assert.equal(owned("DaemonSet", "x; echo"), "kubectl -n apps delete pod/p");
  });

  it("is listed once for each workload, up to fifty", () => {
    const lines = restartCommands(Array.from({ length: 120 }, (_, i) => ({ ...workload, name: `r${i % 60}` }))).split(
      "\n",
    );
    assert.equal(lines.length, 51);
    assert.match(lines.at(-1), /10 more workloads/);
  });
});

describe("live objects", () => {
  it("give the time of the last write to the certificate, not to other fields", async () => {
    const managedFields = [
      { time: "2030-01-01T00:00:00Z", fieldsV1: { "f:data": { "f:crt.pem": {} } } },
      { time: "2031-01-01T00:00:00Z", fieldsV1: { "f:metadata": {} } },
    ];
    const secret = {
      kind: "Secret",
      metadata: { name: "s", managedFields },
      data: { "crt.pem": btoa((await pki.root()).certPem) },
    };
    assert.deepEqual(certificateIn(secret, now)[0].changed, new Date("2030-01-01T00:00:00Z"));
  });

  it("hold nothing where the caBundle was encoded twice", async () => {
    const caBundle = btoa(btoa((await pki.root()).certPem));
    assert.deepEqual(caBundleIn({ metadata: { name: "c" }, webhooks: [{ clientConfig: { caBundle } }] }, now), []);
  });

  it("give the lifetime of proxies' certificates", () => {
    const values = "identity:\n  issuer:\n    clockSkewAllowance: 0s\n    issuanceLifetime: 1h30m0s\n";
    assert.equal(proxyCertificateLifetime({ data: { values } }), 1.5 * HOUR);
    assert.equal(proxyCertificateLifetime(undefined), DAY + 20_000);
  });
});
