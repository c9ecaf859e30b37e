/** What the manual takes its reader to have: certificates, config, files and a CA. */
import * as fs from "node:fs";
import * as os from "node:os";
import * as path from "node:path";
import * as pulumi from "@pulumi/pulumi";
import { ROOT } from "../../../sandbox/paths";
import { locallySignedCert } from "../../../testing/tls";
import * as pki from "../pki";

const LIMITS = `
apiVersion: apps/v1
kind: Deployment
metadata: { name: podinfo, namespace: example }
spec: { template: { spec: { containers: [{ name: podinfo, resources: { limits: { memory: 64Mi } } }] } } }`;

export async function createReader() {
  const root = await pki.root();
  const sign = async (certRequestPem, validityPeriodHours) => {
    const ca = { caCertPem: root.certPem, caPrivateKeyPem: root.privateKeyPem };
    const terms = { validityPeriodHours, isCaCertificate: true, allowedUses: ["cert_signing", "crl_signing"] };
    return (await locallySignedCert({ certRequestPem, ...ca, ...terms })).certPem;
  };
  return {
    config: { rootCert: root.certPem, rootKey: root.privateKeyPem, license: "a licence" },

    /** The names that a sample may `declare`. To use another in a sample, add it here. */
    declared: () => ({
      agePublicKey: `age1${"x".repeat(58)}`,
      caBundlePem: root.certPem,
      certificateAuthorityArn: "arn:aws:acm-pca:eu-west-1:111122223333:certificate-authority/example",
      kubeconfig: pulumi.output("{}"),
      rootPem: root.certPem,
      vpc: { cidrBlock: pulumi.output("10.0.0.0/16") },
    }),

    /** What resources outside this package give back, by type. */
    outputs: {
      "vault:pkiSecret/secretBackendRootSignIntermediate:SecretBackendRootSignIntermediate": async ({ csr, ttl }) => ({
        certificate: await sign(csr, parseInt(ttl)),
      }),
      "aws:acmpca/certificate:Certificate": async ({ certificateSigningRequest, validity }) => ({
        certificate: await sign(certificateSigningRequest, validity.value * 24),
        certificateChain: root.certPem,
      }),
    },
  };
}

/** Runs `work` in a folder that has the files which the samples name. */
export async function inReadersFolder(work) {
  const [before, folder] = [process.cwd(), fs.mkdtempSync(path.join(os.tmpdir(), "linkerd-samples-"))];
  for (const [from, to] of [
    ["stacks/manifests", "stacks/manifests"],
    ["stacks/manifests", "manifests"],
    ["tests/e2e/charts", "charts"],
  ]) {
    fs.cpSync(path.join(ROOT, from), path.join(folder, to), { recursive: true });
  }
  fs.mkdirSync(path.join(folder, "patches"));
  fs.writeFileSync(path.join(folder, "patches/limits.yaml"), LIMITS);
  process.chdir(folder);
  try {
    return await work();
  } finally {
    process.chdir(before);
    fs.rmSync(folder, { recursive: true });
  }
}
