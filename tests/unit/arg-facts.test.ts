import assert from "node:assert/strict";
import { z } from "zod";
import { factsAt, isNamedLikePem, plain, withFacts } from "../../core/args/facts";
import { linkSchema } from "../../core/args/link";
import { GRAMMARS } from "../../core/args/schemas";
import { certainProblems, UNKNOWN, withStandIns } from "../../core/args/stand-ins";
import { holds, isPemField } from "../../core/args/structure";
import { problemsOf } from "../../core/args/validate";
import { sampleArgs } from "../support/sample-args";

const mesh = GRAMMARS.Mesh.schema;

describe("an arg's facts", () => {
  it("survive checks and wrappers, and stay off the schema that they were added to", () => {
    const text = z.string();
    const name = withFacts(plain(text).min(1), { pem: true }).nullish();
    const schema = z.object({ list: z.array(z.record(text, name)), text });
    assert.deepEqual(factsAt(schema, ["list", 0, "a.b"]), { plain: true, pem: true });
    assert.deepEqual(factsAt(schema, ["text"]), {});
  });

  it("take a misplaced PEM for one, and a chart value or label of such a name for none", () => {
    assert.equal(isPemField(mesh, ["issuers", "privateKeyPem"]), true);
    assert.equal(isPemField(mesh, ["controlPlane", "values", "a", "certPem"]), false);
    assert.equal(isPemField(mesh, ["alerts", "labels", "ownerPem"]), false);
  });

  it("mark as a PEM the same fields that the packs know by name", async () => {
    const samples = await sampleArgs();
    for (const [kind, { schema }] of Object.entries({ ...GRAMMARS, ClusterLink: { schema: linkSchema } })) {
      for (const sample of samples[kind]) {
        assert.ok(!holds(sample, (_, path) => isPemField(schema, path) !== isNamedLikePem(path)), kind);
      }
    }
  });
});

describe("a problem beside an unknown arg", () => {
  const certain = (args) => certainProblems(mesh, withStandIns(mesh, args, undefined));
  const values = (given) => ({ controlPlane: { values: given } });

  for (const [path, args] of [
    ["issuer.earlyRenewalHours", (x) => ({ issuer: { validityHours: x, earlyRenewalHours: 9000 } })],
    ["rotation.peers.east.context", (x) => ({ rotation: { peers: { east: { context: x } } } })],
    ["extensions.viz.namespace", (x) => ({ extensions: { cni: { namespace: x }, viz: { namespace: "linkerd-cni" } } })],
    ["controlPlane.values.identityTrustDomain", (x) => ({ trustDomain: x, ...values({ identityTrustDomain: "a" }) })],
    ["controlPlane.charts", (x) => ({ linkerdVersion: "2.18.1", controlPlane: { charts: x, chartVersion: "1" } })],
    ["certManager.issuerRef.kind", (x) => ({ certManager: { issuerRef: { name: "a", kind: "Pca", group: x } } })],
  ]) {
    it(`waits at ${path} only for an arg that sways it`, () => {
      const isListed = (given) => certain(given).some((problem) => problem.path === path);
      assert.equal(isListed({ ...args(undefined), propagationSeconds: UNKNOWN }), true);
      assert.equal(isListed(args(UNKNOWN)), false);
    });
  }

  it("stands if the value is wrong by itself, and is only a path and a message", () => {
    const wrong = { key: "-----BEGIN PRIVATE KEY-----", commonLabels: { team: 1 } };
    const problems = certain({ namespace: UNKNOWN, ...values(wrong), extensions: { viz: { values: wrong } } });
    assert.equal(problems.length, 4);
    for (const problem of problems) assert.deepEqual(Object.keys(problem), ["path", "message"]);
    const version = certain({ linkerdVersion: "new", controlPlane: { charts: UNKNOWN } });
    assert.match(version.find(({ path }) => path === "linkerdVersion").message, /"new" is not valid/);
  });
});

describe("allowJump", () => {
  it("may start from any tag, and must end at a release", () => {
    const refused = (allowJump) => problemsOf(mesh, { controlPlane: { allowJump } }).map(({ path }) => path);
    assert.deepEqual(refused({ from: "git-1a2b3c", to: "2.19" }), []);
    assert.deepEqual(refused({ from: "", to: "git-1a2b3c" }), [
      "controlPlane.allowJump.from",
      "controlPlane.allowJump.to",
    ]);
  });
});
