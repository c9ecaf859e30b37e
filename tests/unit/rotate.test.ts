import assert from "node:assert/strict";
import { Fleet, isDone, memberOf } from "../../cli/fleet";
import { Stop } from "../../cli/output";
import { Pace, stands } from "../../cli/pace";
import { ClusterError } from "../../cluster/cluster";

const DONE = { done: true, phase: "steady", blockers: [] };
const waiting = (...blockers) => ({ done: false, phase: "added", blockers });
const JOB = { kind: "workload", message: "a pod must restart", workloads: ["Pod/apps/batch-x"] };
const RUNNING = { kind: "Job", namespace: "apps", name: "batch", result: "cannot", blocksAs: JOB.workloads };

describe("meshwright rotate", () => {
  const { error } = console;
  beforeEach(() => (console.error = () => {}));
  afterEach(() => (console.error = error));

  /** Each part of `world` is given the counts so far. It resolves to those. */
  async function rotate(world) {
    const counts = { updates: 0, looks: 0 };
    const { state = () => DONE, up = () => undefined, stale = () => [], reach = () => {} } = world;
    const meshes = async () => [{ name: "mesh", home: {}, rotation: { trustAnchors: state(counts) } }];
    const stack = { title: "prod", meshes, up: async () => (counts.updates++, up(counts)) };
    const homes = {
      reach: async () => reach(counts),
      restart: async () => (counts.looks++, { workloads: stale(counts) }),
    };
    const settings = { yes: true, pollSeconds: 0.001, timeoutMinutes: 1 };
    await new Fleet([memberOf(stack, [{ name: "mesh", home: {} }], settings)], homes, settings).run();
    return counts;
  }

  it("runs no update while a pod that blocks it is still there", async () => {
    const counts = await rotate({
      state: ({ looks }) => (looks < 20 ? waiting(JOB) : DONE),
      stale: ({ looks }) => (looks < 20 ? [RUNNING] : []),
    });
    assert.deepEqual(counts, { updates: 2, looks: 21 });
  });

  it("runs none before a timed wait is over", async () => {
    const until = new Date(Date.now() + 100);
    const wait = waiting({ kind: "wait", until: until.toISOString() });
    assert.ok((await rotate({ state: () => (new Date() < until ? wait : DONE) })).updates <= 2);
  });

  it("updates a stack that waits for a peer as soon as that peer's pods have restarted", async () => {
    let isRestarted = false;
    // A try that waited for its turn would outlast the time allowed.
    const settings = { yes: true, pollSeconds: 60, timeoutMinutes: 0.05 };
    const members = Object.entries({ east: { ...JOB, peer: "west" }, west: JOB }).map(([title, blocker]) => {
      const meshes = async () => [{ home: {}, rotation: { trustAnchors: isRestarted ? DONE : waiting(blocker) } }];
      return memberOf({ title, meshes, up: async () => {} }, [], settings);
    });
    const homes = {
      reach: async () => {},
      restart: async (title) => {
        if (title !== "west" || isRestarted) return { workloads: [] };
        isRestarted = true;
        return { workloads: [{ result: "restarted" }] };
      },
    };
    await new Fleet(members, homes, settings).run();
    assert.deepEqual(members.map(isDone), [true, true]);
  });

  it("stops after three failures in a row, whatever they say", async () => {
    let tries = 0;
    const up = () => ({ kind: "failed", output: `try ${++tries}` });
    await assert.rejects(rotate({ up }), /The update of prod fails:\ntry 3$/);
  });

  const failing = (kind) => (counts) => (counts.updates < 6 ? { kind, output: "" } : undefined);
  const throwing = (fault) => (counts) => {
    if (counts.updates < 6) throw fault;
    return DONE;
  };
  for (const [title, world] of Object.entries({
    "another update's lock": { up: failing("locked") },
    "a backend that is down": { up: failing("failed"), state: throwing(new Stop("503")) },
    "a state that cannot be read after an update": { state: throwing(new Stop("503")) },
    "a cluster that is down": { up: failing("failed"), reach: throwing(new ClusterError("refused")) },
  }))
    it(`outlasts ${title}`, async () => assert.equal((await rotate(world)).updates, 6));

  it("takes a peer's workload, or one whose certificate has run out, for no reason to hold still", () => {
    const stale = new Set(JOB.workloads);
    assert.equal(stands(JOB, stale, 0), true);
    assert.equal(stands({ ...JOB, peer: "west" }, stale, 0), false);
    assert.equal(stands({ ...JOB, until: new Date(0).toISOString() }, stale, 1), false);
  });

  it("tries what it cannot see ever less often, and at once when something changes", () => {
    const pace = new Pace(1);
    const tries = Array.from({ length: 40 }, (_, now) => now).filter(
      (now) => pace.isDue("same", now) && (pace.tried("same", now, false), true),
    );
    assert.deepEqual(tries, [0, 1, 3, 7, 15, 25, 35]);
    assert.equal(pace.isDue("other", 40), true);
  });
});
