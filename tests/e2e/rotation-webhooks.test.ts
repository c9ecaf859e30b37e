import assert from "node:assert/strict";
import { useSandbox } from "./support";
import { REAL_CHARTS } from "./support/charts";
import * as mesh from "./support/mesh";
import { ADDED, apply, deployedProd, FINISHED, propagation, PROPAGATION_SECONDS, SIGNING } from "./support/rotation";

const { PATHS } = mesh;
const LOAD = { atLeast: 1000, pauseMs: 30 };

describe("renewal and the rotation of the webhook CA", () => {
  const sandbox = useSandbox();
  const checks = mesh.linkerdChecks(sandbox);
  let stack;
  before(async () => {
    stack = await deployedProd(sandbox());
    assert.equal(
      sandbox().webhooks.usingRealInjector,
      Boolean(process.env.LINKERD_CONTROLLER && process.env.LINKERD_CHARTS),
    );
  });

  const caBundle = async () => mesh.decode((await sandbox().api.get(PATHS.injector)).webhooks[0].clientConfig.caBundle);
  const served = async (path) => (await mesh.secretData(sandbox(), path))["tls.crt"];
  const templates = async () =>
    (await sandbox().api.list("/apis/apps/v1/namespaces/linkerd/deployments")).map(({ spec }) => spec.template);

  async function withoutFailures(work) {
    const { refusals, injected, total, during } = await mesh.admittingDuring(sandbox(), work, LOAD);
    console.log(`      ${total} admissions, ${during} of them before the work ended; ${refusals.length} failed`);
    assert.deepEqual(refusals, []);
    assert.equal(injected, total);
  }

  it("renews in place on a plain up, and fails no admission", async () => {
    const secrets = [PATHS.issuer, PATHS.injectorSecret, PATHS.spValidatorSecret, PATHS.policyValidatorSecret];
    const stable = async () => [
      await mesh.metadataOf(sandbox(), "uid"),
      await caBundle(),
      (await sandbox().api.get(PATHS.trustRoots)).data,
      await templates(),
    ];
    const [before, old] = [await stable(), await Promise.all(secrets.map(served))];
    await mesh.moveEnd(stack, "LocallySignedCert", 89);

    await withoutFailures(async () => {
      await stack.up();
      await propagation();
    });
    assert.deepEqual(await stable(), before);
    for (const path of secrets) assert.ok(!old.includes(await served(path)), path);
    await checks.take();
  });

  it("refuses two steps in one update", async () => {
    stack.configure({ webhookAuthorities: SIGNING });
    assert.match(await mesh.refused(sandbox(), stack), /would add "next" and make "next" the signer at once/);
  });

  it("rotates in three steps, holds the last until the servers have caught up, and fails no admission", async () => {
    const [old] = mesh.certificatesOf(await caBundle());
    await withoutFailures(async () => {
      await apply(stack, { webhookAuthorities: ADDED });
      assert.match((await stack.outputs()).nextStep, /webhookAuthorities: Step 1 of 3 is done.*set signer to "next"/);
      await checks.take();
      await apply(stack, { webhookAuthorities: SIGNING });
      assert.match((await stack.outputs()).nextStep, /webhookAuthorities: Step 2 of 3 is done.*remove "initial"/);
      await checks.take();

      stack.configure({ webhookAuthorities: FINISHED, propagationSeconds: 3600 });
      const output = await mesh.refused(sandbox(), stack, "up", "--yes", "--skip-preview");
      assert.match(
        output,
        /cannot be removed yet: a server may not have seen .*linkerd-proxy-injector-k8s-tls.* Wait \d+ minutes/,
      );

      await propagation();
      await apply(stack, { propagationSeconds: PROPAGATION_SECONDS });
    });
    const [root, ...others] = mesh.certificatesOf(await caBundle());
    assert.deepEqual(others, []);
    assert.notEqual(root.fingerprint256, old.fingerprint256);
    assert.ok(mesh.certificatesOf(await served(PATHS.injectorSecret))[0].verify(root.publicKey));
    await checks.take();
  });

  it("fails admissions when the override swaps the CA in one step, and then recovers", async () => {
    const [{ fingerprint256 }] = mesh.certificatesOf(await caBundle());
    // The delay has to outlast the update, however slow the machine.
    sandbox().webhooks.secretDelayMs = 600_000;
    stack.configure({ webhookAuthorities: { authorities: { fresh: {} }, abandon: [fingerprint256] } });
    // With a control plane, the update ends by saying that the injector does not work.
    const update = async () =>
      assert.equal((await stack.pulumi("up", "--yes", "--skip-preview")).code !== 0, Boolean(REAL_CHARTS));
    const { refusals, total } = await mesh.admittingDuring(sandbox(), update, LOAD);
    console.log(`      ${total} admissions, ${refusals.length} failed`);
    assert.match(refusals[0], /certificate signed by unknown authority/);
    sandbox().webhooks.stop();
    sandbox().webhooks.start();
    await mesh.untilInjecting(sandbox());
  });

  checks.verdict();
});
