import assert from "node:assert/strict";
import * as k8s from "@pulumi/kubernetes";
import * as pulumi from "@pulumi/pulumi";
import { localProblems } from "../../cluster/link-ends";
import { linkSettingsOf } from "../../core/args/link";
import { LINK } from "../../core/linkerd/link";
import { readGateway } from "../../core/linkerd/link-gateway";
import { linkTrustProblems } from "../../core/linkerd/link-trust";
import { readCertificates } from "../../core/pki/x509";
import { ClusterLink, collectObjects } from "../../index";
import { linkerdMocks } from "../../testing";
import { MemoryCluster } from "../support/memory/cluster";
import * as pki from "../support/pki";

const WEST = { clusterName: "west", remote: { context: "west" } };
const said = (problems) => problems.map(({ path, message }) => `${path}: ${message}`).join("\n");

describe("ClusterLink", () => {
  let mocks;
  beforeEach(() => pulumi.runtime.setMocks((mocks = linkerdMocks()), "project", "stack", false));

  const KUBECONFIG =
    "apiVersion: v1\nkind: Config\ncurrent-context: west\nusers:\n- name: west\n  user: {token: hunter2}";
  for (const [args, expected] of [
    [{ clusterName: "West" }, /clusterName: "West" is not valid/],
    [{ clusterName: pulumi.output("west") }, /clusterName: is an Output/],
    [{ remote: undefined }, /remote: is required/],
    [{ remote: {} }, /remote.context: is required without a kubeconfig/],
    [{ remote: { kubeConfig: KUBECONFIG } }, /Did you mean "kubeconfig"/],
    [{ remote: { context: KUBECONFIG } }, /remote.context: .*put a kubeconfig into kubeconfig/],
    [{ remote: KUBECONFIG }, /remote: text of \d+ characters is not valid/],
    [{ remote: { context: "west", apiServerAddress: "10.0.0.1:6443" } }, /apiServerAddress: .*use a URL/],
    [{ mode: "direct" }, /use "gateway" or "flat" or "federated"/],
    [{ mode: "flat", gateway: { port: 443 } }, /gateway: has no effect in the mode "flat"/],
    [{ mode: "federated", remoteDiscoverySelector: {} }, /remoteDiscoverySelector: has no effect/],
    [{ gateway: { addresses: ["10.0.0.1:4143"] } }, /addresses\[0\]: .*with no port/],
    [{ excludedLabels: ["a,b"] }, /one key in each item/],
    [{ namespace: "linkerd-multicluster" }, /namespace: .* cannot be both/],
  ]) {
    it(`refuses args with ${expected.source}`, () => {
      const make = () => new ClusterLink("link", { ...WEST, ...args });
      assert.throws(make, ({ message }) => expected.test(message) && !message.includes("hunter2"));
    });
  }

  it("declares its objects under mocks, without what the remote cluster would give", async () => {
    new ClusterLink("link", { ...WEST, gateway: { port: 443 } });
    await mocks.settled();
    const names = ["link-credentials", "link-destination-credentials", "link-owner", "link-remote"];
    assert.deepEqual(mocks.resources.map(({ name }) => name).sort(), ["link", "link", ...names]);
    const { spec } = mocks.resources.find(({ inputs }) => inputs.kind === "Link").inputs;
    assert.deepEqual([spec.targetClusterName, spec.gatewayPort, spec.gatewayAddress], ["west", "443", undefined]);
  });

  it("needs this cluster's anchors for an export, and then makes no object itself", async () => {
    const provider = new k8s.Provider("files");
    collectObjects(provider);
    new ClusterLink("link", WEST, { provider });
    await assert.rejects(mocks.settled(), /trustAnchorsPem: is required in an export/);

    const collected = collectObjects(provider);
    new ClusterLink("link", { ...WEST, mode: "federated", trustAnchorsPem: (await pki.root()).certPem }, { provider });
    await mocks.settled();
    const objects = (await Promise.all(collected)).flat();
    assert.deepEqual(
      Object.keys(objects[2].spec).filter((field) => /selector/i.test(field)),
      ["federatedServiceSelector"],
    );
    assert.deepEqual(
      objects.map(({ kind }) => kind),
      ["Secret", "Secret", "Link"],
    );
    assert.ok(!mocks.resources.some(({ type }) => type.startsWith("kubernetes:")));
  });
});

describe("the trust between linked clusters", () => {
  const roots = {};
  const issuers = { "?": [] };
  before(async () => {
    for (const name of "AB") {
      const root = await pki.root();
      [roots[name]] = readCertificates(root.certPem);
      issuers[name] = readCertificates((await pki.issuer(root)).certPem);
    }
  });
  /** The anchors, and after the colon the signer. */
  const trustOf = (text) => ({
    anchors: [...text.slice(0, -2)].map((name) => roots[name]),
    issuer: issuers[text.at(-1)],
  });

  for (const [local, remote, expected] of [
    ["A:A", "A:A", /^$/],
    ["AB:A", "A:A", /^$/],
    ["AB:B", "AB:A", /^$/],
    ["B:B", "AB:B", /^$/],
    ["AB:?", "A:A", /^$/],
    ["A:A", "B:B", /this cluster does not trust .*, and the remote cluster does not trust/],
    ["AB:B", "A:A", /share trust: the remote cluster does not trust/],
    ["B:B", "AB:A", /share trust: this cluster does not trust(?!.*, and the remote)/],
    ["A:?", "AB:B", /share trust: this cluster does not trust/],
    ["A:A", ":?", /no readable trust anchor/],
  ]) {
    it(`${expected.test("") ? "holds" : "fails"} for ${local} and ${remote}`, () =>
      assert.match(said(linkTrustProblems(trustOf(local), trustOf(remote))), expected));
  }
});

describe("what a link needs of its own cluster", () => {
  const object = (apiVersion, kind, name, spec = {}) => ({
    ...{ apiVersion, kind, spec },
    metadata: { name, namespace: "linkerd-multicluster" },
  });
  const served = object(LINK.apiVersion, "Link", "other");
  const controller = object("apps/v1", "Deployment", "controller-west");
  const probe = (port) => object("v1", "Service", "probe-west", { ports: [{ name: "mc-probe", port }] });

  for (const [version, objects, expected] of [
    ["edge-25.4.4", [served, controller, probe(30191)], /^$/],
    [undefined, [], /this cluster has no Linkerd in the namespace "linkerd"/],
    ["edge-24.11.8", [served, controller], /runs Linkerd edge-24.11.8, and only from 2.18 .* Upgrade/],
    ["stable-2.14.10", [], /runs Linkerd stable-2.14.10/],
    ["edge-26.8.3", [object("multicluster.linkerd.io/v1alpha1", "Link", "other")], /an old multicluster extension/],
    ["edge-26.8.3", [], /extensions: \{ multicluster: \{ values: \{ controllers: \[\{ link: \{ ref: \{ name: "west"/],
    ["edge-26.8.3", [served], /Add \{ link: \{ ref: \{ name: "west" \} \}, gateway: \{ probe: \{ port: 30191 \} \} \}/],
    ["edge-26.8.3", [served, controller], /no such Service/],
    ["edge-26.8.3", [served, controller, probe(4191)], /no such port.*probe: \{ port: 30191 \}/],
  ]) {
    it(`is judged as ${expected.source}`, async () => {
      const installed = version && { version };
      const cluster = new MemoryCluster(objects);
      cluster.serves = async (api, kind) => objects.some((one) => one.apiVersion === api && one.kind === kind);
      const problems = await localProblems(cluster, installed, linkSettingsOf(WEST), "30191");
      assert.match(said(problems), expected);
    });
  }
});

describe("a remote gateway", () => {
  const { gateway: settings } = linkSettingsOf(WEST);
  const annotations = {
    "mirror.linkerd.io/gateway-identity": "gateway.test",
    "mirror.linkerd.io/probe-path": "/ready",
    "mirror.linkerd.io/probe-period": "90",
  };
  const ports = Object.entries({ "mc-gateway": 4143, "mc-probe": 4191 }).map(([name, port]) => ({ name, port }));
  const service = { metadata: { name: "linkerd-gateway", annotations }, spec: { ports } };

  it("must exist", () => assert.match(said(readGateway(settings, undefined).problems), /does not exist.*"flat"/));

  it("must have the chart's ports", () =>
    assert.match(
      said(readGateway(settings, { ...service, spec: {} }).problems),
      /lacks the port mc-gateway, the port/,
    ));

  it("needs an address, from its load balancer or the args", () => {
    assert.match(said(readGateway(settings, service).problems), /^gateway.addresses: .* has no address/);
    const { gateway } = readGateway({ ...settings, addresses: ["192.0.2.1"] }, service);
    assert.deepEqual(gateway.probe, { path: "/ready", port: "4191", period: "1m30s" });
  });
});
