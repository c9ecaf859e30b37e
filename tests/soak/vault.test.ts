import assert from "node:assert/strict";
import { createPrivateKey } from "node:crypto";
import { PACKS, tool, useSandbox } from "../e2e/support";
import * as mesh from "../e2e/support/mesh";
import { deployRunning, RUNNING, UP, upAsAdvised } from "../e2e/support/running";
import { startVault } from "../e2e/support/vault";

const DAY = 86_400_000;
const SIGNING = "vault:pkiSecret/secretBackendRootSignIntermediate:SecretBackendRootSignIntermediate";

describe("an IssuerRequest that a real Vault signs", function () {
  this.bail(true);
  before(() => tool("pulumi-resource-vault"));
  const sandbox = useSandbox({ realInjector: false });
  const roots = {};
  let vault, stack, assertIntact;

  const body = (signer, names, { validityHours = 8760, protect = false } = {}) => `
    const request = new linkerd.IssuerRequest("issuer", { validityHours: ${validityHours} }, { protect: ${protect} });
    const { certificate: certPem } = new pulumi.CustomResource("${SIGNING}", "issuer", {
      backend: "${signer}",
      csr: request.csrPem,
      commonName: request.commonName,
      ttl: request.validityHours.apply((hours) => hours + "h"),
      maxPathLength: 0,
      certificate: undefined,
    });
    const mesh = new linkerd.Mesh("mesh", {
      ...${JSON.stringify(RUNNING)},
      trustAnchors: { signer: "${signer}", authorities: ${JSON.stringify(Object.fromEntries(names.map((name) => [name, { certPem: roots[name] }])))} },
      issuer: { certPem, privateKeyPem: request.privateKeyPem },
    });
    Object.assign(exports, { expiries: mesh.expiries, nextStep: mesh.nextStep, renewsAt: request.renewsAt });`;
  const write = (...args) => stack.write(mesh.program(body(...args)));

  async function issuerUnder(name) {
    const data = await mesh.secretData(sandbox(), mesh.PATHS.issuer);
    const [[issuer], [root]] = [data["tls.crt"], roots[name]].map(mesh.certificatesOf);
    assert.ok(issuer.ca && issuer.verify(root.publicKey) && issuer.checkPrivateKey(createPrivateKey(data["tls.key"])));
    assert.equal(Date.parse((await stack.outputs()).expiries.issuer), Date.parse(issuer.validTo));
    return issuer;
  }

  before(async () => {
    vault = await startVault(sandbox());
    Object.assign(sandbox().env, { VAULT_ADDR: vault.address, VAULT_TOKEN: vault.token });
    for (const name of ["first", "second"]) roots[name] = await vault.addRoot(name);
  });

  it("installs, and has no second diff", async () => {
    ({ stack, assertIntact } = await deployRunning(sandbox(), body("first", ["first"], { protect: true })));
    const issuer = await issuerUnder("first");
    const days = (Date.parse(issuer.validTo) - Date.parse((await stack.outputs()).renewsAt)) / DAY;
    assert.equal(Math.round(days), 90);
    await stack.preview("--expect-no-changes", ...PACKS);
  });

  it("renews on a plain up once that is due, though it is protected", async () => {
    const before = await issuerUnder("first");
    const state = await stack.exportState();
    const { inputs, outputs } = state.deployment.resources.find(({ urn }) => urn.endsWith("::issuer-clock"));
    for (const { keepers } of [inputs, outputs]) keepers.made = new Date(Date.now() - 276 * DAY).toISOString();
    await stack.importState(state);

    await stack.up(...PACKS);
    assert.ok(!(await issuerUnder("first")).publicKey.equals(before.publicKey));
    await assertIntact();
    write("first", ["first"]);
    await stack.succeed(...UP);
    await stack.preview("--expect-no-changes");
  });

  it("is refused a certificate that Vault has cut short, and works as the refusal advises", async () => {
    await vault.write("sys/mounts/first/tune", { max_lease_ttl: "768h" });
    write("first", ["first"], { validityHours: 4000 });
    const [, validityHours] = /Set its validityHours to (\d+)/.exec(await mesh.refused(sandbox(), stack));
    write("first", ["first"], { validityHours });
    await stack.up();
    await issuerUnder("first");
    await vault.write("sys/mounts/first/tune", { max_lease_ttl: "87600h" });
  });

  it("rotates to a second root, in three steps and no fewer", async () => {
    write("second", ["first", "second"]);
    assert.match(await mesh.refused(sandbox(), stack), /A rotation takes three updates/);
    const steps = [
      ["first", ["first", "second"]],
      ["second", ["first", "second"]],
      ["second", ["second"]],
    ];
    const { total, injected } = await mesh.admittingDuring(sandbox(), async () => {
      for (const [signer, names] of steps) {
        write(signer, names);
        await upAsAdvised(sandbox(), stack);
        await issuerUnder(signer);
      }
    });
    assert.equal(injected, total);
    assert.equal((await sandbox().api.get(mesh.PATHS.trustRoots)).data["ca-bundle.crt"].trim(), roots.second);
  });

  it("has left no anchor's key in the state", async () => {
    const text = JSON.stringify(await stack.exportState({ showSecrets: true })).replaceAll(/\\+n/g, "\n");
    const keys = text
      .match(/-----BEGIN (EC )?PRIVATE KEY-----[^-]+-----END (EC )?PRIVATE KEY-----/g)
      .map((pem) => createPrivateKey(pem));
    const hasKeyOf = (certificate) => keys.some((key) => certificate.checkPrivateKey(key));
    assert.ok(hasKeyOf(await issuerUnder("second")));
    assert.ok(!Object.values(roots).flatMap(mesh.certificatesOf).some(hasKeyOf));
  });
});
