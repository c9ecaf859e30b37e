import assert from "node:assert/strict";
import * as path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { createStack, eventually, useSandbox } from "../e2e/support";
import { REAL_CHARTS, SMALL_CHARTS, withCharts } from "../e2e/support/charts";
import { succeed } from "../e2e/support/checkout";
import { startInlineDriver } from "../e2e/support/inline";
import * as mesh from "../e2e/support/mesh";
import { createWorkload } from "../e2e/support/meshwright";
import { RETIRING } from "../e2e/support/rotation";
import { CONFIG, UP } from "../e2e/support/running";
import { startS3 } from "../e2e/support/s3";
import { watchTrust } from "../e2e/support/trust-watch";

const json = JSON.stringify;
const CHARTS = REAL_CHARTS ? "Linkerd's own charts" : "the small charts, since LINKERD_CHARTS is not set";
const HOST = process.env.LANGUAGE_HOSTS ? "the host in LANGUAGE_HOSTS" : "the sandbox's host";

const INSTALLED = { ...withCharts(REAL_CHARTS ?? SMALL_CHARTS), propagationSeconds: 1, rotation: { automatic: true } };
const ROTATED = { ...INSTALLED, trustAnchors: RETIRING, webhookAuthorities: RETIRING };
const SWITCHED_OFF = { ...ROTATED, ...mesh.NO_CONTROL_PLANE };
/** A rotation has three steps, and an update may have to wait for pods. */
const MOST_ROTATION_UPDATES = 5;

const { issuer, injectorSecret, spValidatorSecret, policyValidatorSecret } = mesh.PATHS;
const SECRETS = [issuer, injectorSecret, spValidatorSecret, policyValidatorSecret];
const DEPLOYMENTS = ["identity", "destination", "proxy-injector"].map(
  (name) => `/apis/apps/v1/namespaces/linkerd/deployments/linkerd-${name}`,
);

/** One mesh's life, judged by its cluster. `update` takes the mesh's args, and gives the exit code and the output. */
function lifeOf(sandbox, stack, update, signal) {
  const uids = () => mesh.metadataOf(sandbox, "uid", [...Object.values(mesh.PATHS), CONFIG, ...DEPLOYMENTS]);
  const kubectl = (...args) => succeed(sandbox, sandbox.dir, "kubectl", ...args);
  let first, trust;

  async function apply(args) {
    const { code, output } = await update(args);
    assert.equal(code, 0, output);
  }

  /** Each bundle and certificate, once it is seen that the mesh works and has lost no object. */
  async function working() {
    const anchors = (await sandbox.api.get(mesh.PATHS.trustRoots)).data["ca-bundle.crt"];
    const authorities = mesh.decode((await sandbox.api.get(mesh.PATHS.injector)).webhooks[0].clientConfig.caBundle);
    const leaves = await Promise.all(SECRETS.map(async (path) => (await mesh.secretData(sandbox, path))["tls.crt"]));
    for (const [index, leaf] of leaves.entries()) {
      const roots = mesh.certificatesOf(SECRETS[index] === issuer ? anchors : authorities);
      const isTrusted = roots.some((root) => mesh.certificatesOf(leaf)[0].verify(root.publicKey));
      assert.ok(isTrusted, `no root in the cluster has signed ${SECRETS[index]}`);
    }
    await mesh.untilInjecting(sandbox);
    const now = { uids: await uids(), bundles: [anchors, authorities], leaves };
    if (first) assert.deepEqual(now.uids, first.uids);
    return now;
  }

  /** Restarts what the outputs name, and waits as long as they say. */
  async function unblock(blockers) {
    for (const workload of new Set(blockers.flatMap(({ workloads = [] }) => workloads))) {
      const [kind, namespace, name] = workload.split("/");
      for (const verb of ["restart", "status"]) await kubectl("-n", namespace, "rollout", verb, `${kind}/${name}`);
    }
    const ends = blockers.filter(({ kind }) => kind === "wait").map(({ until }) => Date.parse(until));
    // Timestamps are cut to the second.
    await sleep(Math.max(0, ...ends.map((end) => end - Date.now())) + 2000);
  }

  return {
    async install() {
      await apply(INSTALLED);
      await sandbox.createNamespace("apps");
      first = await working();
      assert.ok(Object.values(first.uids).every(Boolean));
      await createWorkload(sandbox, "Deployment", "web");
      trust = await watchTrust({ [stack.name]: sandbox }, signal);
    },

    /** Makes every certificate due, but for the roots. */
    age: () => mesh.moveEnd(stack, "LocallySignedCert", 1),

    async renew() {
      await apply(INSTALLED);
      const { bundles, leaves } = await working();
      assert.deepEqual(bundles, first.bundles);
      assert.ok(!leaves.some((leaf) => first.leaves.includes(leaf)), "a certificate was not renewed");
    },

    /** One update of the rotation. Gives whether both sets of roots are done. */
    async rotate() {
      await apply(ROTATED);
      await working();
      const sets = Object.values((await stack.outputs()).rotation);
      if (sets.every(({ done }) => done)) return true;
      await unblock(sets.flatMap(({ blockers }) => blockers));
      return false;
    },

    async assertRotated() {
      const { bundles } = await working();
      for (const [index, bundle] of bundles.entries()) {
        assert.equal(mesh.certificatesOf(bundle).length, 1);
        assert.notEqual(bundle.trim(), first.bundles[index].trim());
      }
      await eventually(() => assert.ok(trust.held().every((held) => held.includes(bundles[0].trim()))));
      assert.ok(trust.held().length > 0);
      assert.deepEqual([...trust.seen.breaches], []);
      const urns = (await stack.exportState()).deployment.resources.map(({ urn }) => urn);
      assert.doesNotMatch(urns.join("\n"), /-initial-/);
    },

    /** Gives what the update printed. */
    async assertRefused(args) {
      const urns = async () => (await stack.exportState()).deployment.resources.map(({ urn }) => urn).sort();
      const before = [await working(), await urns()];
      const { code, output } = await update(args);
      assert.notEqual(code, 0, output);
      assert.deepEqual([await working(), await urns()], before);
      return output;
    },
  };
}

async function untilRotated(step) {
  for (let updates = 1; !(await step(updates)); updates++)
    assert.ok(updates < MOST_ROTATION_UPDATES, `The rotation is not done after ${updates} updates.`);
}

/** Each test of the enclosing `describe` goes on from the one before. Gives a signal for the end of them all. */
function inSequence(suite) {
  const ending = new AbortController();
  beforeEach(function () {
    if (suite.tests.some(({ state }) => state === "failed")) this.skip();
  });
  after(() => ending.abort());
  return ending.signal;
}

describe(`the main job, on ${CHARTS}`, function () {
  this.timeout(30 * 60_000);

  describe(`in a program shaped like an EKS one, under ${HOST}`, function () {
    const sandbox = useSandbox();
    const signal = inSequence(this);
    let stack, life;

    const source = (args) =>
      mesh.program(`
        class Cluster extends pulumi.ComponentResource {
          constructor(name) {
            super("eks:index:Cluster", name);
            const eksCluster = new (require("@pulumi/random").RandomId)(name, { byteLength: 4 }, { parent: this });
            const kubeconfig = eksCluster.hex.apply(() => require("node:fs").readFileSync(${json(sandbox().kubeconfig)}, "utf8"));
            const provider = new k8s.Provider(name, { kubeconfig }, { parent: this });
            const metadata = { name: "aws-auth", namespace: "kube-system" };
            const eksNodeAccess = new k8s.core.v1.ConfigMap(name, { metadata }, { parent: this, provider });
            const outputs = { eksCluster, kubeconfig: pulumi.secret(kubeconfig), core: { cluster: eksCluster, provider, eksNodeAccess } };
            Object.assign(this, outputs).registerOutputs(outputs);
          }
        }
        const cluster = new Cluster("cluster");
        const provider = new k8s.Provider("cluster", { kubeconfig: cluster.kubeconfig });
        exports.rotation = new linkerd.Mesh("mesh", ${json(args)}, { provider, dependsOn: cluster }).rotation;`);

    before(async () => {
      stack = await createStack(sandbox());
      // Only the component's output leads to the cluster.
      stack.env = { KUBECONFIG: path.join(sandbox().dir, "no-kubeconfig") };
      // The install has its preview, in which the kubeconfig is unknown.
      let command = ["up", "--yes"];
      const update = (args) => (stack.write(source(args)), stack.pulumi(...command).finally(() => (command = UP)));
      life = lifeOf(sandbox(), stack, update, signal);
    });

    it("installs", () => life.install());

    it("renews", () => life.age().then(life.renew));

    it("rotates both sets of roots, and then has no change left", async () => {
      await untilRotated(life.rotate);
      await life.assertRotated();
      assert.deepEqual(await mesh.plannedChanges(stack), []);
    });
  });

  describe("from one inline Automation API process that drives two stacks", function () {
    const sandboxes = [useSandbox(), useSandbox()];
    const signal = inSequence(this);
    let lives;

    const inTurn = async (work) => [await work(lives[0]), await work(lives[1])];
    /** Lets both end, so that no update outlasts its test. */
    async function atOnce(work) {
      const both = lives.map(work);
      await Promise.allSettled(both);
      return Promise.all(both);
    }

    before(async () => {
      const stacks = await Promise.all(sandboxes.map((sandbox) => createStack(sandbox())));
      const update = startInlineDriver(sandboxes[0](), stacks[0].dir);
      lives = stacks.map((stack, index) => {
        const sandbox = sandboxes[index]();
        return lifeOf(sandbox, stack, (args) => update(sandbox, stack, args), signal);
      });
    });

    it("installs them in turn", () => inTurn((life) => life.install()));

    it("renews them at once", async () => {
      await atOnce((life) => life.age());
      await atOnce((life) => life.renew());
    });

    it("rotates them, with the second step in turn and the others at once", async () => {
      await untilRotated(async (step) =>
        (await (step === 2 ? inTurn : atOnce)((life) => life.rotate())).every(Boolean),
      );
      await atOnce((life) => life.assertRotated());
    });

    it("still refuses to delete a running control plane, and returns", async function () {
      // On the oldest SDK, an inline update can hang once a resource's `dependsOn` has rejected.
      this.timeout(4 * 60_000);
      assert.match(await lives[1].assertRefused(SWITCHED_OFF), /controlPlane/);
    });
  });

  describe(`on an S3 backend that fails the program's reads of the state, under ${HOST}`, function () {
    /** More than one, since a stack is also looked for under its short name. */
    const PASSING = 2;
    const sandbox = useSandbox();
    const signal = inSequence(this);
    let life, faults;

    before(async () => {
      const s3 = await startS3(sandbox(), signal);
      const stack = await createStack(sandbox());
      stack.env = s3.env;
      await stack.succeed("stack", "init", stack.name);

      async function update(args) {
        stack.write(mesh.program(`${s3.prelude} exports.rotation = new linkerd.Mesh("mesh", ${json(args)}).rotation;`));
        const { result, failed, answered } = await s3.failing(faults, () => stack.pulumi(...UP));
        assert.ok(failed >= Math.min(faults, 1), `No read met the fault:\n${result.output}`);
        assert.ok(result.code !== 0 || answered > 0, `The update went ahead without the state:\n${result.output}`);
        return result;
      }
      life = lifeOf(sandbox(), stack, update, signal);
    });

    it("installs", () => ((faults = 0), life.install()));

    it("renews through a passing fault", () => ((faults = PASSING), life.age().then(life.renew)));

    it("rotates both sets of roots, with a passing fault in each update", async () => {
      await untilRotated(life.rotate);
      await life.assertRotated();
    });

    it("refuses an update under a lasting fault, and deletes nothing", async () => {
      faults = Infinity;
      assert.match(await life.assertRefused(SWITCHED_OFF), /\bstate\b[^]*ServiceUnavailable/);
    });
  });
});
