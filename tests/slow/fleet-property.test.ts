import assert from "node:assert/strict";
import fc from "fast-check";
import { PeerReader } from "../../cluster/peers";
import { Survey } from "../../cluster/survey";
import { linkerdVersion } from "../../core/linkerd/version";
import { bundleOf, readCertificates } from "../../core/pki/x509";
import { DAY, HOUR, SECOND } from "../../core/time";
import * as pki from "../support/pki";
import { ClusterError } from "../../cluster/cluster";
import { LiveCluster } from "../../cluster/live";

const START = Date.parse("2030-01-01T00:00:00Z");
const LAG = 180 * SECOND;
const LEAF_LIFE = 24 * HOUR;
const SETTINGS = { namespace: "linkerd", version: linkerdVersion(), propagationSeconds: LAG / SECOND, adopt: false };
const [roots, issuers] = [{}, {}];
const pemOf = (names) => bundleOf(names.map((name) => roots[name]));

/** One cluster, as slow as it may be. The product sees it only as the objects that an API server would show. */
class Member {
  isDown = false;
  bundles = [{ at: START - DAY, value: ["old"] }];
  signers = [{ at: START - DAY, value: "old" }];
  secretChanged = START - DAY;
  haveSigned = [roots.old.fingerprint];
  annotations = {};
  running = [];
  /** What is left of the update that is under way. */
  update;

  constructor(fleet, name) {
    Object.assign(this, { fleet, name });
    for (const index of [0, 1]) this.restart(index, false);
  }

  visible(history, at = this.fleet.now) {
    return history
      .filter((entry, i) => entry.at <= at && (history[i + 1]?.at ?? Infinity) > at - LAG)
      .map(({ value }) => value);
  }

  restart(index, lags) {
    const [bundle, leaf] = [this.bundles, this.signers].map((history) => this.visible(history).at(lags ? 0 : -1));
    this.running[index] = { created: this.fleet.now, bundle, leaf, leafEnds: this.fleet.now + LEAF_LIFE };
  }

  renewProxies() {
    for (const pod of this.running)
      for (; pod.leafEnds <= this.fleet.now; pod.leafEnds += LEAF_LIFE)
        pod.leaf = this.visible(this.signers, pod.leafEnds)[0];
  }

  now = () => new Date(this.fleet.now);
  afresh = () => this;

  async get({ kind, metadata: { name } }) {
    if (this.isDown) throw new ClusterError("down");
    const object = (at, annotations, data) => {
      const fieldsV1 = { "f:data": Object.fromEntries(Object.keys(data).map((key) => [`f:${key}`, {}])) };
      return {
        kind,
        data,
        metadata: {
          name,
          uid: this.name,
          annotations,
          managedFields: [{ time: new Date(at).toISOString(), fieldsV1 }],
        },
      };
    };
    const { at, value } = this.bundles.at(-1);
    if (name === "linkerd-identity-trust-roots")
      return object(at, { ...this.annotations }, { "ca-bundle.crt": pemOf(value) });
    if (name !== "linkerd-identity-issuer") return undefined;
    const annotations = { "linkerd.meshwright.io/have-signed": this.haveSigned.join() };
    return object(this.secretChanged, annotations, { "tls.crt": btoa(issuers[this.signers.at(-1).value].pem) });
  }

  async *pods() {
    for (const [index, { created, bundle }] of this.running.entries()) {
      const env = [{ name: "LINKERD2_PROXY_IDENTITY_TRUST_ANCHORS", value: pemOf(bundle) }];
      yield {
        metadata: { name: `pod-${index}`, creationTimestamp: new Date(created).toISOString() },
        spec: { containers: [{ name: "linkerd-proxy", env }] },
      };
    }
  }

  async amendMetadata(_, change) {
    Object.assign(this.annotations, change().annotations);
  }

  /** An update, which stops before its announcement and before each write, so that others can run or it can be killed. */
  async *steps({ names, signer, retiring }) {
    const { members, flaw } = this.fleet;
    const readers =
      flaw === "has no peers" ? [] : members.map(({ name }) => new PeerReader(name, "linkerd", { context: name }));
    const survey = new Survey(this, SETTINGS, readers);
    const all = names.map((name) => ({ name, certificate: roots[name] }));
    const stated = { roots: all, signer: all[names.indexOf(signer)], abandon: [] };
    const wanted = retiring ? await survey.furthest("trustAnchors", { ...stated, retiring }) : stated;
    assert.ok(wanted, "an automatic update was refused");
    const plan = await survey.plan("trustAnchors", wanted);
    if (plan.blockers.length > 0) return;
    yield;
    if (flaw !== "announces nothing" && (await survey.announce(plan)).blockers.length > 0) return;
    yield;
    const value = wanted.roots.map(({ name }) => name);
    const isBundleNew = value.join() !== this.bundles.at(-1).value.join();
    if (isBundleNew) this.bundles.push({ at: this.fleet.now, value });
    yield;
    const isSignerNew = wanted.signer.name !== this.signers.at(-1).value;
    if (isSignerNew) this.signers.push({ at: this.fleet.now, value: wanted.signer.name });
    if (isSignerNew || isBundleNew) this.secretChanged = this.fleet.now;
    this.haveSigned = plan.step.haveSigned;
  }

  async advance(edit, amount) {
    if (this.isDown) return void (this.update = undefined);
    this.update ??= this.steps(edit);
    for (; this.update && amount > 0; amount--) if ((await this.update.next()).done) this.update = undefined;
    this.fleet.assertTrust();
  }
}

class Fleet {
  now = START;

  constructor(flaw?) {
    this.flaw = flaw;
    this.members = ["a", "b", "c"].map((name) => new Member(this, name));
    LiveCluster.connect = async ({ context }) => this.members.find(({ name }) => name === context);
  }

  wait(milliseconds) {
    this.now += milliseconds;
    for (const member of this.members) member.renewProxies();
  }

  /** What `meshwright restart` does everywhere. */
  settle() {
    this.wait(LAG + 2 * SECOND);
    for (const member of this.members) for (const index of [0, 1]) member.restart(index, false);
  }

  assertTrust() {
    const presented = this.members.flatMap((one) => [
      ...one.running.map(({ leaf }) => leaf),
      ...one.visible(one.signers),
    ]);
    const verifiers = this.members.flatMap((one) => [
      ...one.running.map(({ bundle }) => bundle),
      ...one.visible(one.bundles),
    ]);
    for (const name of new Set(presented))
      for (const bundle of verifiers) assert.ok(bundle.includes(name), `${bundle} distrusts ${name}`);
  }

  async run(actions) {
    for (const [kind, index, first, second] of actions) {
      const member = this.members[index];
      if (kind === "update") await member.advance(first, second);
      if (kind === "all")
        for (const amount of [1, 4])
          for (const [at, one] of this.members.entries()) await one.advance(at === index ? second : first, amount);
      if (kind === "kill") member.update = undefined;
      if (kind === "outage") member.isDown = first;
      if (kind === "restart") member.restart(first, second);
      if (kind === "settle") this.settle();
      if (kind === "wait") this.wait(first);
      this.assertTrust();
    }
  }

  /** From wherever things stand, one edit and rounds of updates and restarts. */
  async finish() {
    for (const member of this.members) Object.assign(member, { isDown: false, update: undefined });
    for (let round = 0; round < 5; round++) {
      for (const member of this.members) await member.advance(AUTOMATIC, 4);
      this.settle();
    }
    assert.deepEqual(
      this.members.map(({ bundles }) => bundles.at(-1).value),
      [["next"], ["next"], ["next"]],
    );
  }
}

const BOTH = ["next", "old"];
const AUTOMATIC = { names: BOTH, signer: "next", retiring: ["old"] };
const UNDOING = { names: BOTH, signer: "old", retiring: ["next"] };
const BY_HAND = [
  { names: ["old"], signer: "old" },
  { names: BOTH, signer: "old" },
  { names: BOTH, signer: "next" },
  { names: ["next"], signer: "next" },
];
const edit = fc.constantFrom(AUTOMATIC, AUTOMATIC, AUTOMATIC, UNDOING, ...BY_HAND);
const of = (weight, kind, ...details) => ({ weight, arbitrary: fc.tuple(fc.constant(kind), fc.nat(2), ...details) });
const action = fc.oneof(
  of(4, "update", edit, fc.integer({ min: 1, max: 4 })),
  of(4, "all", fc.constant(AUTOMATIC), edit),
  of(1, "kill"),
  of(1, "outage", fc.constantFrom(true, false, false)),
  of(2, "restart", fc.nat(1), fc.boolean()),
  of(3, "settle"),
  of(2, "wait", fc.constantFrom(SECOND, LAG - SECOND, LAG + 2 * SECOND, LEAF_LIFE - SECOND, LEAF_LIFE + HOUR)),
);

describe("three clusters on one anchor, under updates in any order or at once, kills and outages", () => {
  /** Without some orderly rounds first, few sequences would get deep into a rotation. */
  const round = [["all", 0, AUTOMATIC, AUTOMATIC], ["settle"]];
  const sequences = fc
    .tuple(fc.nat(2), fc.array(action, { maxLength: 15, size: "max" }))
    .map(([rounds, actions]) => [...Array(rounds).fill(round).flat(), ...actions]);
  const options = { seed: Number(process.env.SEED ?? 20), numRuns: 40 };
  const { connect } = LiveCluster;
  after(() => (LiveCluster.connect = connect));

  before(async () => {
    for (const name of BOTH) {
      const root = await pki.root({ now: new Date(START) });
      [roots[name]] = readCertificates(root.certPem);
      [issuers[name]] = readCertificates((await pki.issuer(root, { now: new Date(START) })).certPem);
    }
  });

  it("never distrust each other, and one edit then takes them to the end", async () => {
    let switched = 0;
    const property = fc.asyncProperty(sequences, async (actions) => {
      const fleet = new Fleet();
      await fleet.run(actions);
      if (fleet.members.some(({ signers }) => signers.length > 1)) switched++;
      await fleet.finish();
    });
    await fc.assert(property, options);
    assert.ok(switched >= 15, `only ${switched} sequences got as far as a new signer`);
  });

  for (const flaw of ["has no peers", "announces nothing"]) {
    it(`do distrust each other under a guard that ${flaw}`, async () => {
      const property = fc.asyncProperty(sequences, (actions) => new Fleet(flaw).run(actions));
      assert.match(
        (await fc.check(property, { ...options, numRuns: 300, endOnFailure: true })).errorInstance.message,
        /distrusts/,
      );
    });
  }
});
