import assert from "node:assert/strict";
import * as fs from "node:fs";
import * as path from "node:path";
import * as YAML from "yaml";
import * as pki from "../support/pki";
import { useSandbox } from "./support";
import * as mesh from "./support/mesh";
import { ADDED, SIGNING } from "./support/rotation";

describe("a deployer who may not list pods", () => {
  const sandbox = useSandbox();
  let stack, kubeconfig, config;
  const write = (trustAnchors) =>
    stack.write(
      mesh.program(`const provider = new k8s.Provider("cluster", { kubeconfig: ${JSON.stringify(kubeconfig)} });
        new linkerd.IdentityIssuer("identity", ${JSON.stringify({ trustAnchors })}, { provider });`),
    );

  before(async () => {
    const { api } = sandbox();
    const rbac = "/apis/rbac.authorization.k8s.io/v1";
    await sandbox().createNamespace("linkerd");
    await api.create(`${rbac}/clusterroles`, {
      metadata: { name: "deployer" },
      rules: [{ apiGroups: [""], resources: ["secrets", "configmaps", "events"], verbs: ["*"] }],
    });
    await api.create(`${rbac}/clusterrolebindings`, {
      metadata: { name: "deployer" },
      roleRef: { kind: "ClusterRole", name: "deployer" },
      subjects: [{ kind: "ServiceAccount", name: "default", namespace: "linkerd" }],
    });
    const { status } = await api.create("/api/v1/namespaces/linkerd/serviceaccounts/default/token", { spec: {} });
    config = YAML.parse(fs.readFileSync(sandbox().kubeconfig, "utf8"));
    // Through a credential plugin, as on every managed cluster.
    const apiVersion = "client.authentication.k8s.io/v1beta1";
    const credential = JSON.stringify({ apiVersion, kind: "ExecCredential", status: { token: status.token } });
    config.users[0].user = { exec: { apiVersion, command: "echo", args: [credential] } };
    kubeconfig = path.join(sandbox().dir, "deployer");
    fs.writeFileSync(kubeconfig, YAML.stringify(config));
    stack = await mesh.programStack(sandbox(), "");
  });

  it("can deploy, renew and add a root, since those list no pods", async () => {
    write(undefined);
    await stack.up("--skip-preview");
    await mesh.moveEnd(stack, "LocallySignedCert", 1);
    write(ADDED);
    assert.match((await stack.up("--skip-preview")).output, /1 replaced/);
  });

  it("is refused a step that needs the pods", async () => {
    write(SIGNING);
    assert.match(await mesh.refused(sandbox(), stack), /cluster: cannot be read.*api\/v1\/pods: 403/);
  });

  it("is refused another root under a name that is taken", async () => {
    write({ ...ADDED, authorities: { initial: {}, next: pki.pems(await pki.root()) } });
    assert.match(await mesh.refused(sandbox(), stack), /authorities.next.certPem: is another certificate than before/);
  });

  it("is refused any update while the cluster is out of reach", async () => {
    config.clusters[0].cluster.server = "https://127.0.0.1:1";
    fs.writeFileSync(kubeconfig, YAML.stringify(config));
    write(ADDED);
    assert.match((await stack.preview()).output, /cannot decide[^]*ECONNREFUSED/);
    assert.match(await mesh.refused(sandbox(), stack), /1 problem\s+- cluster: cannot be read.*ECONNREFUSED/);
  });
});
