import assert from "node:assert/strict";
import * as fs from "node:fs";
import { handshake, proxyIdentity } from "../support/mtls";
import { useSandbox } from "../e2e/support";
import * as mesh from "../e2e/support/mesh";

describe("two clusters", () => {
  const [east, west] = [useSandbox(), useSandbox()];
  const provider = (name, { kubeconfig }) =>
    `new k8s.Provider("${name}", { kubeconfig: ${JSON.stringify(kubeconfig)} })`;
  const anchorsOf = async ({ api }) => (await api.get(mesh.PATHS.trustRoots)).data["ca-bundle.crt"];

  it("fit in one program, through provider, parent and dependsOn", async () => {
    const kubeconfig = JSON.stringify(fs.readFileSync(west().kubeconfig, "utf8"));
    const stack = await mesh.programStack(
      east(),
      `const args = { controlPlane: { enabled: false } };
       const first = new linkerd.Mesh("east", args, { provider: ${provider("east", east())} });
       const providers = [new k8s.Provider("west", { kubeconfig: pulumi.secret(${kubeconfig}) })];
       const parent = new pulumi.ComponentResource("test:index:Region", "west", {}, { providers });
       new linkerd.Mesh("west", args, { parent, dependsOn: first });`,
    );
    await stack.up("--skip-preview");
    assert.notEqual(await anchorsOf(east()), await anchorsOf(west()));
    const created = async (sandbox, path) => (await sandbox.api.get(path)).metadata.creationTimestamp;
    assert.ok((await created(east(), mesh.PATHS.injector)) <= (await created(west(), mesh.PATHS.namespace)));
    await stack.destroy("--skip-preview");
  });

  it("are not swapped by a slip in the provider", async () => {
    const program = (cluster) =>
      `new linkerd.Mesh("mesh", { controlPlane: { enabled: false } }, { provider: ${provider("cluster", cluster)} });`;
    const stack = await mesh.programStack(east(), program(east()));
    await stack.up("--skip-preview");
    stack.write(mesh.program(program(west())));
    assert.match(await mesh.refused(east(), stack), /provider: now leads to another cluster.*destroy the stack first/);
    await stack.destroy("--skip-preview");
    await stack.preview();
  });

  describe("with one anchor from a third stack", () => {
    let trust;
    const roots = (args) => `
      const roots = new linkerd.CertificateAuthorities("anchors", ${JSON.stringify(args)});
      for (const key of ["certPems", "privateKeyPems", "fingerprints"]) exports[key] = roots[key];`;

    it("get an issuer each, whose certificates the other cluster accepts", async () => {
      trust = await mesh.programStack(east(), roots({}), { project: "trust", stack: "shared" });
      await trust.up("--skip-preview");
      const identities = [];
      for (const cluster of [east(), west()]) {
        const stack = await mesh.programStack(
          east(),
          `const trust = new pulumi.StackReference("organization/trust/shared");
           const initial = { certPem: trust.requireOutput("certPems").initial, privateKeyPem: trust.requireOutput("privateKeyPems").initial };
           const args = { controlPlane: { enabled: false }, trustAnchors: { authorities: { initial } } };
           new linkerd.Mesh("mesh", args, { provider: ${provider("cluster", cluster)} });`,
        );
        await stack.up("--skip-preview");
        identities.push(
          await proxyIdentity(await mesh.secretData(cluster, mesh.PATHS.issuer), await anchorsOf(cluster)),
        );
      }
      assert.notEqual(identities[0].issuerPem, identities[1].issuerPem);
      await handshake(identities[0], identities[1]);
      await handshake(identities[1], identities[0]);
    });

    it("keep the root when the provider's timer reissues it", async () => {
      const { certPems } = await trust.outputs();
      await mesh.moveEnd(trust, "SelfSignedCert", -1);
      assert.match((await trust.up("--skip-preview")).output, /1 replaced/);
      assert.deepEqual((await trust.outputs()).certPems, certPems);
    });

    it("refuse to rename the root, until it is abandoned", async () => {
      const { fingerprints } = await trust.outputs();
      const authorities = { renamed: {} };
      trust.write(mesh.program(roots({ authorities })));
      assert.match(
        await mesh.refused(east(), trust),
        /"renamed" is a new root, and would sign before anything trusts it/,
      );
      trust.write(mesh.program(roots({ authorities, abandon: [fingerprints.initial] })));
      await trust.preview();
    });
  });
});
