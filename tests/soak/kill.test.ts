import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";
import { repoStack, useSandbox } from "../e2e/support";
import { killUpdate } from "../e2e/support/kill";
import * as mesh from "../e2e/support/mesh";
import { ADDED, FINISHED, SIGNING } from "../e2e/support/rotation";

describe("an engine that is killed", function () {
  this.timeout(0);
  const sandbox = useSandbox();
  let stack;
  let kills = 0;

  async function killAt(line) {
    await killUpdate(sandbox(), stack, line);
    kills++;
    stack.configure({ adopt: true });
    await assertRootsInUseAreKept();
  }

  /** Each live certificate has its root in the live bundle, and each root there still has its key in state. */
  async function assertRootsInUseAreKept() {
    const { api } = sandbox();
    const { resources } = (await stack.exportState({ showSecrets: true })).deployment;
    const keys = resources.filter(({ type }) => type.endsWith("PrivateKey")).map(({ outputs }) => outputs.publicKeyPem);
    const anchors = (await api.get(mesh.PATHS.trustRoots))?.data?.["ca-bundle.crt"];
    const caBundle = (await api.get(mesh.PATHS.injector))?.webhooks[0].clientConfig.caBundle;
    for (const [bundle, path] of [
      [anchors, mesh.PATHS.issuer],
      [caBundle && mesh.decode(caBundle), mesh.PATHS.injectorSecret],
    ]) {
      const roots = bundle ? mesh.certificatesOf(bundle) : [];
      for (const { publicKey } of roots)
        assert.ok(keys.includes(publicKey.export({ type: "spki", format: "pem" })), "a root lost its key");
      const served = (await api.get(path))?.data["tls.crt"];
      if (bundle && served)
        assert.ok(
          roots.some(({ publicKey }) => mesh.certificatesOf(mesh.decode(served))[0].verify(publicKey)),
          path,
        );
    }
  }

  async function converge(killPoints) {
    for (const line of killPoints) await killAt(line);
    await stack.up("--skip-preview");
    stack.configure({ adopt: undefined });
    await stack.up("--skip-preview");
    await stack.preview("--expect-no-changes", "--refresh");
    await assertRootsInUseAreKept();
  }

  async function rotate(set, killPoints) {
    await sleep(2000);
    stack.configure({ trustAnchors: set, webhookAuthorities: set });
    await converge(killPoints);
  }

  it("converges after the documented recovery, loses no root in use, and never shuts kube-system", async () => {
    stack = await repoStack(sandbox(), "prod", { ...mesh.NO_CONTROL_PLANE, propagationSeconds: 0 });
    await sandbox().createNamespace("apps");
    const work = async () => {
      await converge([
        /anchors-initial-key created/,
        /anchors-initial-cert created/,
        /mesh-namespace creating/,
        /:Secret \S+ creating/,
        /:SecretPatch \S+ creating/,
        /WebhookConfiguration \S+ creating/,
      ]);
      assert.equal((await sandbox().api.get(mesh.PATHS.injector)).webhooks[0].failurePolicy, "Fail");
      await mesh.untilInjecting(sandbox());
      await rotate(ADDED, [
        /anchors-next-cert creating/,
        /ConfigMapPatch \S+ updating/,
        /WebhookConfiguration \S+ updating/,
      ]);
      await rotate(SIGNING, [/next-cert creating/, /SecretPatch \S+ updating/, /initial-(cert|request|key) deleting/]);
      await rotate(FINISHED, [/Patch \S+ updating/, /initial-(pin|cert) deleting/]);
    };
    const { refusals, total } = await mesh.admittingDuring(sandbox(), work, { namespace: "kube-system", pauseMs: 100 });
    console.log(`      ${kills} kills; ${total} pods in kube-system, ${refusals.length} refused`);
    assert.deepEqual(refusals, []);
    // An injector that is never asked about a pod cannot refuse it when it is down.
    const asked = sandbox().webhooks.calls.map(({ namespace }) => namespace);
    assert.deepEqual([asked.includes("apps"), asked.includes("kube-system")], [true, false]);

    assert.equal(mesh.certificatesOf((await stack.outputs()).trustAnchorsPem).length, 1);
    await mesh.untilInjecting(sandbox());
  });
});
