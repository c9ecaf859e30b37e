/** cert-manager's real controller, and ClusterIssuers of a user's own. */
import assert from "node:assert/strict";
import * as path from "node:path";
import { eventually, tool } from ".";
import { toBase64 } from "../../../core/kubernetes/manifest";
import { CERT_MANAGER_API } from "../../../core/pki/cert-manager";
import * as pki from "../../support/pki";
import { startVault } from "./vault";

const NAMESPACE = "cert-manager";

/** `flags` go to the controller, which runs outside the cluster. */
export async function startCertManager(workspace, ...flags) {
  async function kubectl(args, input?) {
    const { code, stdout, stderr } = await workspace.run("kubectl", args, { input: JSON.stringify(input) });
    assert.equal(code, 0, stderr);
    return stdout;
  }
  const program = await tool("cert-manager");
  const crds = path.join(path.dirname(program), "crds");
  await kubectl(["create", "namespace", NAMESPACE]);
  await kubectl(["create", "-f", crds]);
  await kubectl(["wait", "--for=condition=Established", "-f", crds]);
  const controller = workspace.spawn(program, flags, { stdio: "ignore" });

  async function addIssuer(name, secret, spec) {
    const data = Object.fromEntries(Object.entries(secret).map(([key, value]) => [key, toBase64(value)]));
    const items = [
      { apiVersion: "v1", kind: "Secret", metadata: { name, namespace: NAMESPACE }, data },
      { apiVersion: CERT_MANAGER_API, kind: "ClusterIssuer", metadata: { name }, spec },
    ];
    await kubectl(["create", "-f", "-"], { apiVersion: "v1", kind: "List", items });
    await kubectl(["wait", "--for=condition=Ready", `clusterissuer/${name}`]);
    return { name, kind: "ClusterIssuer" };
  }

  const certificates = async () =>
    JSON.parse(await kubectl(["-n", "linkerd", "get", "certificates", "-o", "json"])).items;
  const setRenewBefore = ({ metadata }, renewBefore) =>
    kubectl([
      "-n",
      "linkerd",
      "patch",
      "certificate",
      metadata.name,
      "--type=merge",
      "-p",
      JSON.stringify({ spec: { renewBefore } }),
    ]);

  /** Brings each renewal forward to a few seconds from now, and waits for the controller's own timer. */
  async function renewUnattended() {
    const before = await certificates();
    assert.ok(before.length > 0);
    for (const one of before)
      await setRenewBefore(one, `${Math.floor((Date.parse(one.status.notAfter) - Date.now()) / 1000) - 5}s`);
    const isRenewed = ({ status }, index) => status.revision > before[index].status.revision;
    await eventually(async () => (await certificates()).every(isRenewed), 60_000);
    for (const one of before) await setRenewBefore(one, one.spec.renewBefore);
    await kubectl(["-n", "linkerd", "wait", "--for=condition=Ready", "certificates", "--all"]);
  }

  async function uninstall() {
    await kubectl(["delete", "-f", crds]);
    await kubectl(["delete", "namespace", NAMESPACE]);
  }
  return { controller, addIssuer, certificates, renewUnattended, uninstall };
}

/** Each gives a function that makes a root, and returns its certificate and the issuers that sign with it. */
export const SIGNERS = {
  "a CA issuer": async (_, { addIssuer }) =>
    async function addRoot(name) {
      const { certPem, privateKeyPem } = await pki.root({ name });
      const secret = { "tls.crt": certPem, "tls.key": privateKeyPem };
      const ref = await addIssuer(name, secret, { ca: { secretName: name } });
      return { certPem, privateKeyPem, issuerRef: ref, webhookIssuerRef: ref };
    },

  async Vault(workspace, { addIssuer }) {
    const vault = await startVault(workspace);
    const at = (name, path) =>
      addIssuer(
        name,
        { token: vault.token },
        {
          vault: { server: vault.address, path, auth: { tokenSecretRef: { name, key: "token" } } },
        },
      );
    return async (name) => ({
      certPem: await vault.addRoot(name),
      issuerRef: await at(name, `${name}/root/sign-intermediate`),
      webhookIssuerRef: await at(`${name}-leaf`, `${name}/sign/leaf`),
    });
  },
};

/** The args under which both sets trust all of `roots`, and `signer` signs. A root with no certificate is generated. */
export function signedBy(signer, roots) {
  const authorities = Object.fromEntries(Object.entries(roots).map(([name, { certPem }]) => [name, { certPem }]));
  const { issuerRef, webhookIssuerRef } = roots[signer];
  const set = { authorities, signer };
  return { trustAnchors: set, webhookAuthorities: set, certManager: { issuerRef, webhookIssuerRef } };
}
