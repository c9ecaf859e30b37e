import assert from "node:assert/strict";
import { createPrivateKey } from "node:crypto";
import { PACKS, repoStack, tool, useSandbox } from "./support";
import { startCertManager } from "./support/issuers";
import * as mesh from "./support/mesh";

const OBJECTS = "/apis/cert-manager.io/v1/namespaces/linkerd";

describe("renewal by cert-manager", () => {
  const sandbox = useSandbox();
  let stack;
  before("build cert-manager", function () {
    this.timeout(0);
    return tool("cert-manager");
  });

  it("is refused where there is no cert-manager", async () => {
    stack = await repoStack(sandbox(), "prod", mesh.NO_CONTROL_PLANE);
    await stack.up("--skip-preview");
    stack.configure({ certManager: { enabled: true } });
    assert.match(await mesh.refused(sandbox(), stack), /certManager: the cluster has no cert-manager/);
  });

  it("fails while it does not issue, with the Secrets still filled; then takes over, and gets no root's key", async () => {
    const certManager = await startCertManager(sandbox());
    certManager.controller.kill("SIGSTOP");
    stack.configure({ certManager: { enabled: true, timeoutSeconds: 1 } });
    const before = await mesh.secretData(sandbox(), mesh.PATHS.injectorSecret);
    const { code, output } = await stack.pulumi("up", "--yes", "--skip-preview");
    assert.match(output, /certManager \(for \S+\): Certificate \S+ has had no answer from cert-manager/);
    assert.notEqual(code, 0);
    assert.deepEqual(await mesh.secretData(sandbox(), mesh.PATHS.injectorSecret), before);

    certManager.controller.kill("SIGCONT");
    stack.configure({ certManager: { enabled: true } });
    await stack.up(...PACKS);

    const { trustAnchorsPem, webhookCaBundlePem } = await stack.outputs();
    const certificates = await sandbox().api.list(`${OBJECTS}/certificates`);
    assert.deepEqual(
      certificates.map(({ spec }) => [spec.secretName, spec.dnsNames, spec.privateKey.encoding]),
      [
        ["linkerd-identity-issuer", ["identity.linkerd.cluster.local"], "PKCS8"],
        ...["policy-validator", "proxy-injector", "sp-validator"].map((name) => [
          `linkerd-${name}-k8s-tls`,
          [`linkerd-${name}.linkerd.svc`],
          "PKCS8",
        ]),
      ],
    );
    for (const { spec } of certificates) {
      const issuer = await sandbox().api.get(`${OBJECTS}/issuers/${spec.issuerRef.name}`);
      const data = await mesh.secretData(sandbox(), `/api/v1/namespaces/linkerd/secrets/${issuer.spec.ca.secretName}`);
      const [[intermediate], [root]] = [data["tls.crt"], spec.isCA ? trustAnchorsPem : webhookCaBundlePem].map(
        mesh.certificatesOf,
      );
      assert.ok(intermediate.ca && intermediate.verify(root.publicKey));
      assert.ok(!root.checkPrivateKey(createPrivateKey(data["tls.key"])));
    }
    await stack.preview("--expect-no-changes", "--refresh");
  });
});
