import assert from "node:assert/strict";
import { PACKS } from "../e2e/support";
import { SIGNERS, signedBy, startCertManager } from "../e2e/support/issuers";
import { certificatesOf, decode } from "../e2e/support/mesh";
import { pems } from "../support/pki";
import { propagation, useLiveMesh } from "./mesh";

describe("a mesh under traffic, with cert-manager on a CA issuer (needs LIVE_KUBECONFIG and LINKERD_CHARTS)", function () {
  const live = useLiveMesh(this);
  const { assertUndisturbed, update, updateAsAdvised } = live;
  let controller, first, second;

  before(async () => {
    controller = await startCertManager(live.cluster);
    live.cleanUp = controller.uninstall;
    const addRoot = await SIGNERS["a CA issuer"](live.cluster, controller);
    [first, second] = [await addRoot("first"), await addRoot("second")];
  });

  async function issuer() {
    const { data } = JSON.parse(await live.cluster.kubectl("-n linkerd get secret linkerd-identity-issuer -o json"));
    return certificatesOf(decode(data["tls.crt"]))[0];
  }

  /** Afterwards, a proxy with a certificate from the new issuer calls one from the old. */
  const reissuing = (work) =>
    assertUndisturbed(async () => {
      const before = await issuer();
      await work();
      assert.notEqual((await issuer()).serialNumber, before.serialNumber);
      await propagation();
      await live.traffic.restart("client");
    });

  it("comes up", async () => {
    live.stack.configure(signedBy("first", { first }));
    await live.stack.up(...PACKS);
    await live.traffic.start();
    assert.deepEqual((await live.traffic.take()).failures, []);
  });

  it("fails no request through an unattended renewal", () => reissuing(controller.renewUnattended));

  it("fails no request through a rotation of both root sets", () =>
    assertUndisturbed(async () => {
      await update(signedBy("first", { first, second }));
      for (const roots of [{ first, second }, { second }]) {
        await propagation();
        await updateAsAdvised(signedBy("second", roots));
      }
      assert.equal((await issuer()).issuer, "CN=second");
    }));

  it("fails no request when cert-manager is switched off", () =>
    reissuing(async () => {
      const { certPem, privateKeyPem } = pems(second);
      for (const set of ["trustAnchors", "webhookAuthorities"]) {
        live.stack.configure({ [set]: { authorities: { second: { certPem } } } });
        const key = `${set}.authorities.second.privateKeyPem`;
        await live.stack.succeed("config", "set", "--path", "--secret", key, "--", privateKeyPem);
      }
      await update({ certManager: undefined });
      assert.deepEqual(await controller.certificates(), []);
    }));

  it("fails no request when it is switched on again", () => reissuing(() => update(signedBy("second", { second }))));
});
