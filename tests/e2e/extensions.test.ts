import assert from "node:assert/strict";
import { repoStack, useSandbox } from "./support";
import { SMALL_CHARTS, withCharts } from "./support/charts";
import * as ext from "./support/extensions";
import * as mesh from "./support/mesh";
import { asJson } from "./support/meshwright";

describe("a mesh with all three extensions", function () {
  this.bail(true);
  const sandbox = useSandbox({ realInjector: false });
  const watching = new AbortController();
  const identity = "/apis/apps/v1/namespaces/linkerd/deployments/linkerd-identity";
  let stack, events;
  const labelsOf = async (namespace) => (await sandbox().api.get(`/api/v1/namespaces/${namespace}`)).metadata.labels;

  before(async () => {
    const paths = { plugin: ext.PLUGIN, identity, injector: mesh.PATHS.injector, server: ext.TAP_SERVER, tap: ext.TAP };
    events = ext.chronicle(sandbox(), paths, watching.signal);
    stack = await repoStack(sandbox(), "prod", {
      ...withCharts(SMALL_CHARTS, { proxy: { uid: 2200 }, proxyInit: { skipSubnets: "192.0.2.0/25, 192.0.2.128/26" } }),
      highAvailability: false,
      extensions: { ...ext.ALL_THREE, viz: { values: { serviceProfile: true } } },
    });
    await stack.up("--skip-preview");
  });
  after(() => watching.abort());

  it("has the plugin before the control plane, viz after the injector, and the APIService after its server", () => {
    const { plugin, identity, injector, server, tap } = events;
    const order = [plugin.ready, identity.came, injector.came, server.came, server.ready, tap.came];
    assert.deepEqual(
      order,
      order.map(Number).sort((a, b) => a - b),
    );
  });

  it("gives both charts the same settings, and each namespace its labels", async () => {
    const { api } = sandbox();
    const { data } = await api.get("/api/v1/namespaces/linkerd-cni/configmaps/linkerd-cni-config");
    assert.deepEqual(JSON.parse(data.cni_network_config).linkerd, {
      "proxy-uid": 2200,
      "subnets-to-ignore": ["192.0.2.0/25", "192.0.2.128/26"],
    });
    assert.match(
      (await api.get("/api/v1/namespaces/linkerd/configmaps/linkerd-config")).data.values,
      /cniEnabled: true/,
    );
    const [cni, viz] = [await labelsOf("linkerd-cni"), await labelsOf("linkerd-viz")];
    const level = "pod-security.kubernetes.io/enforce";
    assert.deepEqual(
      [cni[mesh.EXEMPTION_LABEL], cni[level], viz["linkerd.io/extension"], viz[level]],
      ["disabled", "privileged", "viz", "restricted"],
    );
  });

  it("has a plugin that checks its node, and repairs a pod that started ahead of it", async () => {
    const { initContainers, containers } = (await sandbox().api.get(ext.PLUGIN)).spec.template.spec;
    assert.deepEqual(
      [...initContainers, ...containers].map(({ name }) => name),
      ["check-folders", "install-cni", "repair-controller"],
    );
    assert.ok(containers[0].readinessProbe.exec);
  });

  it("serves tap and tap-injector under the webhook CA, and says when they end", async () => {
    await ext.untilVizAnswers(sandbox());
    const { expiries, webhookCaBundlePem } = await stack.outputs();
    assert.equal(mesh.decode((await sandbox().api.get(ext.TAP)).spec.caBundle), webhookCaBundlePem);
    const { certificates } = await asJson(sandbox(), "status");
    for (const [role, key] of Object.entries({ tap: "tap", "tap-injector": "tapInjector" }))
      assert.equal(certificates.find((one) => one.role === role).notAfter, expiries[`extensions.viz.${key}`]);
  });

  it("protects a chart's custom resource too", async () => {
    const { resources } = (await stack.exportState()).deployment;
    const { urn } = resources.find(({ type }) => type.endsWith(":ServiceProfile"));
    assert.ok(resources.some(({ protect, dependencies }) => protect && dependencies.includes(urn)));
  });

  it("changes nothing in a second update", async () => assert.deepEqual(await mesh.plannedChanges(stack), []));

  it("refuses to drop the plugin that the injector counts on, to cut a link, or to move an extension", async () => {
    const link = { apiVersion: "multicluster.linkerd.io/v1alpha3", kind: "Link", metadata: { name: "west" } };
    await sandbox().api.create("/apis/multicluster.linkerd.io/v1alpha3/namespaces/linkerd-multicluster/links", link);
    stack.configure({ extensions: { viz: { namespace: "elsewhere" } } });
    const output = await mesh.refused(sandbox(), stack);
    assert.match(output, /extensions.cni: the injector still counts on the plugin/);
    assert.match(output, /extensions.multicluster: switching it off would delete Link linkerd-multicluster\/west/);
    assert.match(output, /extensions.viz.namespace: is "elsewhere", but the extension runs in "linkerd-viz"/);
  });

  it("goes whole on destroy, the APIService before its server and the plugin last", async () => {
    await stack.destroy("--skip-preview");
    const { plugin, identity, server, tap } = events;
    const order = [tap.went, server.went, identity.went, plugin.went];
    assert.deepEqual(
      order,
      order.map(Number).sort((a, b) => a - b),
    );
    assert.equal(await sandbox().api.get("/api/v1/namespaces/linkerd-viz"), undefined);
  });
});
