import assert from "node:assert/strict";

/** CRDs that accept any spec, for previews. */
export async function installCertManagerCrds(sandbox) {
  const items = ["Certificate", "Issuer"].map((kind) => ({
    apiVersion: "apiextensions.k8s.io/v1",
    kind: "CustomResourceDefinition",
    metadata: { name: `${kind.toLowerCase()}s.cert-manager.io` },
    spec: {
      group: "cert-manager.io",
      scope: "Namespaced",
      names: { kind, plural: `${kind.toLowerCase()}s` },
      versions: [
        {
          name: "v1",
          served: true,
          storage: true,
          schema: { openAPIV3Schema: { type: "object", "x-kubernetes-preserve-unknown-fields": true } },
        },
      ],
    },
  }));
  const input = JSON.stringify({ apiVersion: "v1", kind: "List", items });
  const { code, output } = await sandbox.run("kubectl", ["create", "-f", "-"], {
    input,
  });
  assert.equal(code, 0, output);
}
