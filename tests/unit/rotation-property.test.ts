import assert from "node:assert/strict";
import fc from "fast-check";
import { bundleOf, readCertificates, sha256 } from "../../core/pki/x509";
import { planRotation } from "../../core/rotation/plan";
import { dependsOnPods, planStep } from "../../core/rotation/step";
import { DAY, HOUR, SECOND } from "../../core/time";
import * as pki from "../support/pki";

const START = Date.parse("2030-01-01T00:00:00Z");
const LAG = 180 * SECOND;
const LEAF_LIFE = 24 * HOUR;
const NAMES = ["a", "b", "c", "short"];
const roots = {};
const issuers = {};

/**
 * A mesh that is as slow as it is allowed to be: a mount may show any version from the last `LAG`, and a proxy keeps
 * its certificate until it ends. It shares nothing with the guard but what a cluster would show.
 */
class World {
  now = START;
  bundles = [{ at: START - DAY, value: ["a"] }];
  signers = [{ at: START - DAY, value: "a" }];
  secretChanged = START - DAY;
  haveSigned = [roots.a.fingerprint];
  /** Set once a root has expired while it signed, which no guard can prevent. */
  outage = false;
  pods = [];

  constructor(judge, hasPods) {
    Object.assign(this, { judge, hasPods });
    if (hasPods) for (const index of [0, 1, 2]) this.restart(index, false);
  }

  visible(history, at = this.now) {
    return history
      .filter((entry, i) => entry.at <= at && (history[i + 1]?.at ?? Infinity) > at - LAG)
      .map(({ value }) => value);
  }

  /** Pod 0 is of the control plane: it reads the ConfigMap itself, and shows only a hash. */
  restart(index, stale) {
    if (!this.hasPods) return;
    const pick = (history, lags) => this.visible(history).at(lags ? 0 : -1);
    const bundle = pick(this.bundles, stale && index > 0);
    this.pods[index] = { created: this.now, bundle, leaf: pick(this.signers, stale), leafEnds: this.now + LEAF_LIFE };
  }

  wait(milliseconds) {
    this.now += milliseconds;
    for (const pod of this.pods) {
      for (; pod.leafEnds <= this.now; pod.leafEnds += LEAF_LIFE)
        pod.leaf = this.visible(this.signers, pod.leafEnds)[0];
    }
    this.outage ||= this.expired(this.signers.at(-1).value);
  }

  expired = (name) => this.now > roots[name].notAfter.getTime();

  /** Returns whether the update was accepted. */
  edit(names, signer) {
    if (names.some(this.expired)) return false;
    const toSecond = (time) => new Date(Math.floor(time / SECOND) * SECOND);
    const certificates = (held) => held.map((name) => roots[name]);
    const wanted = { roots: names.map((name) => ({ name, certificate: roots[name] })), abandon: [] };
    wanted.signer = wanted.roots.find(({ name }) => name === signer);
    const [bundle, signing] = [this.bundles.at(-1), this.signers.at(-1)];
    const live = {
      bundles: [{ holder: "bundle", certificates: certificates(bundle.value), changed: toSecond(bundle.at) }],
      secrets: [{ holder: "secret", certificates: [issuers[signing.value]], changed: toSecond(this.secretChanged) }],
      haveSigned: this.haveSigned,
    };
    const now = toSecond(this.now);
    const step = planStep(wanted, live, now);
    const proxies = this.pods.map((pod, index) => {
      const text = bundleOf(certificates(pod.bundle));
      return {
        workload: { kind: "Pod", namespace: "apps", name: `pod-${index}` },
        created: toSecond(pod.created),
        bundleHash: sha256(text),
        bundle: index > 0 ? text : undefined,
      };
    });
    const dataPlane = this.hasPods && dependsOnPods(step) ? { proxies, certificateLifetime: LEAF_LIFE } : undefined;
    if (this.judge(step, wanted, live, { now, propagationSeconds: LAG / SECOND, dataPlane }).blockers.length > 0)
      return false;

    const [newBundle, newSigner] = [names.join() !== bundle.value.join(), signer !== signing.value];
    if (newBundle) this.bundles.push({ at: this.now, value: names });
    if (newSigner) this.signers.push({ at: this.now, value: signer });
    if (newBundle || newSigner) this.secretChanged = this.now;
    this.haveSigned = step.haveSigned;
    return true;
  }

  /** Every certificate that is held or could be served now is trusted by everyone who could be asked. */
  assertTrust() {
    if (this.outage) return;
    const presented = [...this.pods.map(({ leaf }) => leaf), ...this.visible(this.signers)].filter(
      (name) => !this.expired(name),
    );
    const verifiers = this.hasPods
      ? [...this.pods.map(({ bundle }) => bundle), ...this.visible(this.bundles)]
      : [this.bundles.at(-1).value];
    for (const name of presented)
      for (const bundle of verifiers) assert.ok(bundle.includes(name), `${bundle} distrusts ${name}`);
  }

  /** The runbook, from wherever things stand to a root that was never seen. */
  finish() {
    const settle = () => {
      this.wait(LAG + 2 * SECOND);
      this.pods.forEach((_, index) => this.restart(index, false));
    };
    this.wait(5 * DAY);
    const signer = this.signers.at(-1).value;
    const present = this.bundles.at(-1).value.filter((name) => !this.expired(name));
    const steps = [
      ...(present.includes(signer) ? [[[...present, "z"], signer]] : []),
      [[...present, "z"], "z"],
      [["z"], "z"],
    ];
    for (const [names, next] of steps) {
      assert.ok(this.edit(names, next), `stuck before ${names} signed by ${next}`);
      this.assertTrust();
      settle();
    }
  }
}

const index = fc.nat(11);
const action = fc.oneof(
  { weight: 1, arbitrary: fc.tuple(fc.constant("edit"), fc.subarray(NAMES, { minLength: 1 }), index) },
  { weight: 5, arbitrary: fc.tuple(fc.constant("advance")) },
  { weight: 1, arbitrary: fc.tuple(fc.constant("toggle"), fc.constantFrom(...NAMES)) },
  { weight: 1, arbitrary: fc.tuple(fc.constant("sign"), index) },
  {
    weight: 3,
    arbitrary: fc.tuple(fc.constant("restart"), fc.constantFrom([0], [1], [2], [0, 1, 2], [0, 1, 2]), fc.boolean()),
  },
  {
    weight: 3,
    arbitrary: fc.tuple(
      fc.constant("wait"),
      fc.constantFrom(700, LAG - SECOND, LAG + 2 * SECOND, HOUR, LEAF_LIFE - SECOND, LEAF_LIFE + LAG + 2 * SECOND),
    ),
  },
);

/** What an impatient operator tries next. Without it, few sequences would get deep into a rotation. */
function towardsNextRoot(names, signer) {
  const goal = signer === "c" ? "a" : signer === "b" ? "c" : "b";
  if (names.includes(goal)) return [names, goal];
  return names.length > 1 ? [[signer], signer] : [NAMES.filter((name) => name === signer || name === goal), signer];
}

function run(world, actions) {
  for (const [kind, first, second] of actions) {
    const [names, signer] = [world.bundles.at(-1).value, world.signers.at(-1).value];
    const toggled = NAMES.filter((name) => names.includes(name) !== (name === first));
    if (kind === "edit") world.edit(first, first[second % first.length]);
    if (kind === "advance") world.edit(...towardsNextRoot(names, signer));
    if (kind === "toggle" && toggled.includes(signer)) world.edit(toggled, signer);
    if (kind === "sign") world.edit(names, names[first % names.length]);
    if (kind === "restart") for (const pod of first) world.restart(pod, second);
    if (kind === "wait") world.wait(first);
    world.assertTrust();
  }
}

describe("random edits, restarts and clock moves", () => {
  const sequences = fc.array(action, { maxLength: 40, size: "max" });
  const options = { seed: 20, numRuns: 150 };

  before(async () => {
    for (const name of [...NAMES, "z"]) {
      const root = await pki.root({ now: new Date(START), days: name === "short" ? 3 : 3650 });
      [roots[name]] = readCertificates(root.certPem);
      [issuers[name]] = readCertificates((await pki.issuer(root, { now: new Date(START) })).certPem);
    }
  });

  for (const [kind, hasPods] of [
    ["trust anchors", true],
    ["webhook CAs", false],
  ]) {
    it(`never get a step of the ${kind} accepted that breaks trust, or get the rotation stuck`, () => {
      let rotated = 0;
      const property = fc.property(sequences, (actions) => {
        const world = new World(planRotation, hasPods);
        run(world, actions);
        if (!world.bundles.at(-1).value.includes("a")) rotated++;
        world.finish();
      });
      fc.assert(property, options);
      assert.ok(rotated >= 10, `only ${rotated} sequences got as far as removing the first root`);
    });
  }

  for (const [flaw, change] of Object.entries({
    "does not wait for mounts": () => ({ propagationSeconds: 0 }),
    "does not look at pods": ({ dataPlane }) => ({ dataPlane: dataPlane && { ...dataPlane, proxies: [] } }),
    "forgets the proxies' certificates": ({ dataPlane }) => ({
      dataPlane: dataPlane && { ...dataPlane, certificateLifetime: 0 },
    }),
  })) {
    it(`do break trust under a guard that ${flaw}`, () => {
      const judge = (step, wanted, live, around) => planRotation(step, wanted, live, { ...around, ...change(around) });
      const property = fc.property(sequences, (actions) => run(new World(judge, true), actions));
      assert.match(fc.check(property, { ...options, endOnFailure: true }).errorInstance.message, /distrusts/);
    });
  }
});
