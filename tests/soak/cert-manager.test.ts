import assert from "node:assert/strict";
import { createPrivateKey } from "node:crypto";
import { PACKS, useSandbox } from "../e2e/support";
import { SIGNERS, signedBy, startCertManager } from "../e2e/support/issuers";
import * as mesh from "../e2e/support/mesh";
import { deployRunning, meshProgram, UP, upAsAdvised } from "../e2e/support/running";

const SECRETS = ["issuer", "injectorSecret", "spValidatorSecret", "policyValidatorSecret"].map(
  (key) => mesh.PATHS[key],
);
const FLAGS = { "a CA issuer": ["--enable-certificate-owner-ref"], Vault: [] };

for (const [title, startSigner] of Object.entries(SIGNERS)) {
  describe(`cert-manager's real controller, on ${title}`, function () {
    this.bail(true);
    const sandbox = useSandbox({ realInjector: false });
    let controller, stack, first, second, uids;

    const write = (args) => stack.write(mesh.program(body(args)));
    const body = (args) =>
      `${meshProgram({ propagationSeconds: 2, ...args })} exports.expiries = mesh.expiries; exports.nextStep = mesh.nextStep;`;
    const update = (args) => (write(args), upAsAdvised(sandbox(), stack));

    /** What is in each of Linkerd's Secrets, once it is known to match its key. */
    const served = () =>
      Promise.all(
        SECRETS.map(async (path) => {
          const data = await mesh.secretData(sandbox(), path);
          const [certificate] = mesh.certificatesOf(data["tls.crt"]);
          assert.ok(certificate.checkPrivateKey(createPrivateKey(data["tls.key"])));
          return certificate;
        }),
      );
    async function assertSignedBy({ certPem }) {
      const [root] = mesh.certificatesOf(certPem);
      const certificates = await served();
      assert.deepEqual(
        certificates.map((one) => [one.ca, one.verify(root.publicKey)]),
        [true, false, false, false].map((isCa) => [isCa, true]),
      );
      const { expiries } = await stack.outputs();
      assert.equal(Date.parse(expiries.issuer), Date.parse(certificates[0].validTo));
    }
    async function undisturbed(work) {
      const { total, injected, refusals } = await mesh.admittingDuring(sandbox(), work, { pauseMs: 100 });
      console.log(`      ${refusals.length} of ${total} admissions failed`);
      assert.deepEqual({ injected, refusals }, { injected: total, refusals: [] });
      assert.deepEqual(await mesh.metadataOf(sandbox(), "uid"), uids);
    }

    before(async function () {
      this.timeout(0);
      controller = await startCertManager(sandbox(), ...FLAGS[title]);
      const addRoot = await startSigner(sandbox(), controller);
      [first, second] = [await addRoot("first"), await addRoot("second")];
    });

    it("installs with no key in the state, and no second diff", async () => {
      ({ stack } = await deployRunning(sandbox(), body(signedBy("first", { first }))));
      sandbox().webhooks.secretDelayMs = 1000;
      uids = await mesh.metadataOf(sandbox(), "uid");
      await assertSignedBy(first);
      assert.doesNotMatch(JSON.stringify(await stack.exportState({ showSecrets: true })), /tls:index|PRIVATE KEY/);
      assert.equal((await controller.certificates()).length, SECRETS.length);
      await stack.preview("--expect-no-changes", ...PACKS);
    });

    it("renews unattended, and the next update reports the new ends", () =>
      undisturbed(async () => {
        const before = await served();
        await controller.renewUnattended();
        for (const [index, one] of (await served()).entries())
          assert.notEqual(one.serialNumber, before[index].serialNumber);
        await stack.succeed(...UP);
        await assertSignedBy(first);
      }));

    it("refuses an issuer that is missing, has another root or gives a leaf, and keeps the Secrets", () =>
      undisturbed(async () => {
        const cases = [
          [{ issuerRef: { name: "typo", kind: "ClusterIssuer" } }, /the cluster has no ClusterIssuer typo/],
          [{ issuerRef: second.issuerRef }, /certManager.issuerRef.*a trial certificate came back unfit/],
          [{ webhookIssuerRef: second.webhookIssuerRef }, /certManager.webhookIssuerRef.*came back unfit/],
          ...(title === "Vault" ? [[{ issuerRef: first.webhookIssuerRef }, /came back unfit.*not a CA/]] : []),
        ];
        for (const [wrong, cause] of cases) {
          write(signedBy("first", { first: { ...first, ...wrong } }));
          assert.match(await mesh.refused(sandbox(), stack, ...UP), cause);
        }
        await update(signedBy("first", { first }));
        assert.equal((await controller.certificates()).length, SECRETS.length);
      }));

    it("rotates both sets, in three steps and no fewer", () =>
      undisturbed(async () => {
        write(signedBy("second", { first, second }));
        assert.match(await mesh.refused(sandbox(), stack), /A rotation takes three updates/);
        await update(signedBy("first", { first, second }));
        await update(signedBy("second", { first, second }));
        await assertSignedBy(second);
        await update(signedBy("second", { second }));
        assert.match((await stack.outputs()).nextStep, /trustAnchors: No rotation is under way/);
      }));

    it("switches off, to a generated root", () =>
      undisturbed(async () => {
        await update(signedBy("second", { second, own: {} }));
        await update(signedBy("own", { second, own: {} }));
        assert.deepEqual(await controller.certificates(), []);
        for (const { issuer } of await served()) assert.match(issuer, /linkerd/);
        await stack.preview("--expect-no-changes", "--refresh");
      }));

    it("switches on with our intermediates, and then to the user's issuer", () =>
      undisturbed(async () => {
        await update({ ...signedBy("own", { second, own: {} }), certManager: { enabled: true } });
        for (const { issuer } of await served()) assert.match(issuer, /-intermediate/);
        await update(signedBy("second", { second, own: {} }));
        await assertSignedBy(second);
        await stack.preview("--expect-no-changes", ...PACKS);
      }));

    it("is destroyed whole", async () => {
      await stack.destroy("--skip-preview");
      assert.equal(await sandbox().api.get(mesh.PATHS.namespace), undefined);
    });
  });
}
