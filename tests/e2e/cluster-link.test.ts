import assert from "node:assert/strict";
import * as fs from "node:fs";
import { toBase64 } from "../../core/kubernetes/manifest";
import * as pki from "../support/pki";
import { eventually, useSandbox } from "./support";
import { ACCOUNT, kubeconfigIn, linkedObjects, refusedLink, uidsOf } from "./support/link";
import * as mesh from "./support/mesh";

/** One API server plays both clusters: the remote Linkerd is in the namespace `west`. */
describe("a ClusterLink", () => {
  const sandbox = useSandbox();
  const create = (kind, namespace, name, fields) =>
    sandbox().api.create(`/api/v1/namespaces/${namespace}/${kind}`, { metadata: { name }, ...fields });
  const trust = (namespace, ...roots) =>
    sandbox().api.patch(`/api/v1/namespaces/${namespace}/configmaps/linkerd-identity-trust-roots`, {
      data: { "ca-bundle.crt": roots.map(({ certPem }) => certPem).join("\n") },
    });
  const tokenPath = "/api/v1/namespaces/exports/secrets/any-name";
  async function issueToken() {
    const metadata = { name: "any-name", annotations: { "kubernetes.io/service-account.name": ACCOUNT } };
    await create("secrets", "exports", "", { metadata, type: "kubernetes.io/service-account-token" });
    return mesh.decode(await eventually(async () => (await sandbox().api.get(tokenPath)).data?.token ?? false));
  }
  const program = (kubeconfig, more = 'apiServerAddress: "https://west.test"') => `
    const remote = { kubeconfig: ${JSON.stringify(kubeconfig)}, namespace: "west", multiclusterNamespace: "exports", ${more} };
    new linkerd.ClusterLink("to-west", { clusterName: "west", mode: "flat", remote });`;
  let stack, kubeconfig, token, east, west;

  before(async () => {
    const { api, createNamespace } = sandbox();
    [east, west] = await Promise.all([pki.root(), pki.root()]);
    await Promise.all(["linkerd", "linkerd-multicluster", "west", "exports"].map((name) => createNamespace(name)));
    for (const [namespace, root] of Object.entries({ linkerd: east, west })) {
      const values = `linkerdVersion: edge-26.8.3\nclusterDomain: ${namespace}.test\nidentityTrustDomain: mesh.test`;
      const data = { "tls.crt": toBase64((await pki.issuer(root)).certPem) };
      await create("configmaps", namespace, "linkerd-config", { data: { values } });
      await create("configmaps", namespace, "linkerd-identity-trust-roots", {});
      await create("secrets", namespace, "linkerd-identity-issuer", { data });
      await trust(namespace, root);
    }
    const schema = { openAPIV3Schema: { type: "object", "x-kubernetes-preserve-unknown-fields": true } };
    await api.create("/apis/apiextensions.k8s.io/v1/customresourcedefinitions", {
      metadata: { name: "links.multicluster.linkerd.io" },
      spec: {
        group: "multicluster.linkerd.io",
        scope: "Namespaced",
        names: { kind: "Link", plural: "links" },
        versions: [{ name: "v1alpha3", served: true, storage: true, schema }],
      },
    });
    await create("serviceaccounts", "exports", ACCOUNT, {});
    token = await issueToken();
    kubeconfig = fs.readFileSync(sandbox().kubeconfig, "utf8");
    stack = await mesh.programStack(sandbox(), program(kubeconfig));
  });

  it("is refused without shared trust, a controller and an address that pods reach", async () => {
    stack.write(mesh.program(program(kubeconfig, "")));
    const output = await refusedLink(sandbox(), stack, "west");
    stack.write(mesh.program(program(kubeconfig)));
    assert.match(output, /remote.apiServerAddress: is needed/);
    assert.match(output, /remote: the clusters do not share trust/);
    assert.ok(output.includes('Add { link: { ref: { name: "west" } }, gateway: { enabled: false } } to the list'));
  });

  it("is made once each cluster trusts the other's issuer, and keeps every credential secret", async () => {
    await Promise.all([trust("linkerd", east, west), trust("west", west, east, await pki.root())]);
    const labels = { app: "controller" };
    const template = { metadata: { labels }, spec: { containers: [{ name: "controller", image: "controller" }] } };
    await sandbox().api.create("/apis/apps/v1/namespaces/linkerd-multicluster/deployments", {
      metadata: { name: "controller-west" },
      spec: { replicas: 0, selector: { matchLabels: labels }, template },
    });
    const { output } = await stack.up("--skip-preview");

    const [own, destination, link] = await linkedObjects(sandbox(), "west");
    assert.deepEqual(link.spec.probeSpec, { failureThreshold: "3", timeout: "30s" });
    assert.equal(kubeconfigIn(own).users[0].user.token, token);
    assert.deepEqual(destination.data, own.data);
    assert.equal(link.spec.targetClusterDomain, "west.test");
    const secrets = [token, own.data.kubeconfig, /token: (\S+)/.exec(kubeconfig)[1]];
    const visible = JSON.stringify(await stack.exportState()) + output;
    assert.deepEqual(
      secrets.map((secret) => visible.includes(secret)),
      [false, false, false],
    );
  });

  it("is made anew for a new token, the Link last", async () => {
    const before = await uidsOf(sandbox(), "west");
    // A token is bound to its account's UID.
    await sandbox().api.delete(`/api/v1/namespaces/exports/serviceaccounts/${ACCOUNT}`);
    await eventually(async () => !(await sandbox().api.get(tokenPath)));
    await create("serviceaccounts", "exports", ACCOUNT, {});
    const renewed = await issueToken();
    assert.notEqual(renewed, token);
    assert.match((await stack.up()).output, /rollout restart deploy\/linkerd-destination/);

    const [own, destination, link] = await linkedObjects(sandbox(), "west");
    for (const { metadata } of [own, destination, link]) assert.ok(!before.includes(metadata.uid));
    for (const secret of [own, destination]) {
      assert.equal(kubeconfigIn(secret).users[0].user.token, renewed);
      assert.ok(Number(secret.metadata.resourceVersion) < Number(link.metadata.resourceVersion));
    }
  });

  it("stays as it is while the remote mesh is gone, and is destroyed without it", async () => {
    await sandbox().api.delete("/api/v1/namespaces/west/configmaps/linkerd-config");
    const { output } = await stack.up("--skip-preview", "--expect-no-changes");
    assert.match(
      output,
      /The link stays as it was deployed, but:\s+- remote.namespace: the remote cluster has no Link/,
    );
    await stack.destroy("--skip-preview");
    assert.deepEqual(await uidsOf(sandbox(), "west"), [undefined, undefined, undefined]);
  });
});
