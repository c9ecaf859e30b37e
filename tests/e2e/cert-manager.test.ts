import assert from "node:assert/strict";
import { createPrivateKey } from "node:crypto";
import { PACKS, repoStack, useSandbox } from "./support";
import { installCertManagerCrds } from "./support/cert-manager";
import * as mesh from "./support/mesh";

const OBJECTS = "/apis/cert-manager.io/v1/namespaces/linkerd";

describe(`renewal by cert-manager, against ${process.env.CERT_MANAGER_CRDS ? "its own" : "open"} CRDs`, () => {
  const sandbox = useSandbox();
  let stack;

  it("is refused where there is no cert-manager", async () => {
    stack = await repoStack(sandbox(), "prod", mesh.NO_CONTROL_PLANE);
    await stack.up("--skip-preview");
    stack.configure({ certManager: { enabled: true } });
    assert.match(await mesh.refused(sandbox(), stack), /certManager: the cluster has no cert-manager/);
  });

  it("takes over a running mesh, whose Secrets stay filled, and gets no root's key", async () => {
    await installCertManagerCrds(sandbox());
    const before = await mesh.secretData(sandbox(), mesh.PATHS.injectorSecret);
    await stack.up(...PACKS);
    assert.deepEqual(await mesh.secretData(sandbox(), mesh.PATHS.injectorSecret), before);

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
