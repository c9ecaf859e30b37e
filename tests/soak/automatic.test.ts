import assert from "node:assert/strict";
import { useSandbox } from "../e2e/support";
import * as mesh from "../e2e/support/mesh";
import { meshwright } from "../e2e/support/meshwright";
import * as pki from "../support/pki";

describe("an automatic rotation between two CAs whose keys the stack never has", function () {
  this.timeout(0).bail(true);
  const sandbox = useSandbox();
  const issuerNow = async () => (await mesh.secretData(sandbox(), mesh.PATHS.issuer))["tls.crt"].trim();
  const write = (args) =>
    stack.write(
      mesh.program(
        `exports.rotation = new linkerd.IdentityIssuer("identity", ${JSON.stringify({ ...args, propagationSeconds: 0 })}).rotation;`,
      ),
    );
  let stack, roots, issuers;

  before(async () => {
    roots = [await pki.root(), await pki.root()];
    issuers = (await Promise.all(roots.map((root) => pki.issuer(root)))).map(pki.pems);
    await sandbox().createNamespace("linkerd");
    stack = await mesh.programStack(sandbox(), "");
    write({ trustAnchors: { authorities: { old: { certPem: roots[0].certPem } } }, issuer: issuers[0] });
    await stack.up("--skip-preview");
    const authorities = { old: { certPem: roots[0].certPem, retire: true }, next: { certPem: roots[1].certPem } };
    write({ trustAnchors: { authorities, signer: "next" }, issuer: issuers[1], rotation: { automatic: true } });
  });

  it("keeps the issuer that the cluster has through the first step, and keeps its key secret", async () => {
    await stack.up();
    assert.equal((await stack.outputs()).rotation.phase, "added");
    assert.equal(await issuerNow(), issuers[0].certPem.trim());
    assert.deepEqual(await mesh.inPlainState(stack, /PRIVATE KEY/), []);
  });

  it("runs no update in a cluster that does not have the stack's trust roots", async () => {
    const state = await stack.exportState();
    const { uid } = (await sandbox().api.get(mesh.PATHS.trustRoots)).metadata;
    await stack.importState(JSON.parse(JSON.stringify(state).replaceAll(uid, "of-another-cluster")));
    const { code, output } = await meshwright(sandbox(), `rotate --yes --stack ${stack.name}`, { cwd: stack.dir });
    assert.equal(code, 2);
    assert.match(output, /do not lead to the cluster that has its trust roots/);
    assert.doesNotMatch(output, /pulumi up/);
    await stack.importState(state);
  });

  it("ends with the new one", async () => {
    const { code, output } = await meshwright(sandbox(), `rotate --yes --poll-seconds 1 --stack ${stack.name}`, {
      cwd: stack.dir,
    });
    assert.equal(code, 0, output);
    assert.equal(await issuerNow(), issuers[1].certPem.trim());
    assert.equal((await sandbox().api.get(mesh.PATHS.trustRoots)).data["ca-bundle.crt"], roots[1].certPem.trim());
  });
});
