import assert from "node:assert/strict";
import * as k8s from "@pulumi/kubernetes";
import * as pulumi from "@pulumi/pulumi";
import { policyObjects } from "../../core/access/objects";
import { probePathsOf } from "../../core/access/pods";
import { AccessPolicy, collectObjects, InboundPolicy, MeshedNamespace } from "../../index";
import { linkerdMocks } from "../../testing";
import { ALLOWED, CALLERS, policiesFor, PROBE } from "../support/access-table";

const CART = { namespace: "shop", podSelector: { app: "cart" }, port: "http", allow: [{ serviceAccount: "web" }] };
const WITH_PATHS = { ...CART, allow: [{ namespace: "monitoring", paths: ["/metrics"] }], probePaths: [PROBE] };
const ADDRESSES = { web: "10.0.0.1", other: "10.0.0.2", monitor: "10.0.0.3", plain: "10.0.0.4" };
const objectsOf = (settings) =>
  policyObjects("cart", { ...CART, serverVersion: "v1beta3", probes: { paths: [PROBE] }, ...settings });

/** Linkerd's rules for one request, as far as the table needs them. */
function admits({ server, routes, authentications, authorizations }, caller, path) {
  const rank = ({ path: { type, value } }) => {
    if (type === "Exact") return value === path ? Infinity : 0;
    return `${path}/`.startsWith(value.replace(/\/?$/, "/")) ? value.length : 0;
  };
  const best = (route) => Math.max(...route.spec.rules.flatMap(({ matches }) => matches.map(rank)));
  const [route] = [...routes].sort((a, b) => best(b) - best(a));
  const find = (list, ref) => list.find((one) => one?.kind === ref.kind && one.metadata.name === ref.name);
  const { namespace, serviceAccount } = CALLERS[caller];
  const proves = ({ spec: { identityRefs, networks } }) =>
    networks?.some(({ cidr }) => ["0.0.0.0/0", ADDRESSES[caller]].includes(cidr.replace("/32", ""))) ??
    identityRefs.some((ref) =>
      ref.kind === "Namespace" ? ref.name === namespace : ref.name === serviceAccount && ref.namespace === namespace,
    );
  const allows = ({ spec }) =>
    find([server, route], spec.targetRef) &&
    spec.requiredAuthenticationRefs.every((ref) => proves(find(authentications, ref)));
  return server.spec.accessPolicy === "audit" || authorizations.some(allows);
}

describe("an access policy's objects", () => {
  for (const [port, path, expected] of ALLOWED.filter(([port]) => port !== "closed"))
    it(`let ${expected} call ${path} on the port ${port}`, () => {
      const objects = objectsOf(policiesFor(ADDRESSES)[port]);
      const admitted = Object.keys(CALLERS).filter((caller) => admits(objects, caller, path));
      assert.equal(admitted.join(" "), expected);
    });

  it("share no name with those of an edited policy, and keep their names when only an order changes", () => {
    const names = (settings) =>
      Object.values(objectsOf(settings))
        .flat()
        .map(({ metadata }) => metadata.name);
    for (const edit of [{ port: "81" }, { audit: true }, { allow: [] }, { podSelector: {} }, WITH_PATHS])
      assert.ok(!names(edit).some((name) => names({}).includes(name)), JSON.stringify(edit));
    assert.deepEqual(names({ podSelector: { a: "1", b: "2" } }), names({ podSelector: { b: "2", a: "1" } }));
  });

  it("follow the probes on their port, by name or number, and no others", () => {
    const container = {
      ports: [{ name: "http", containerPort: 80 }],
      livenessProbe: { httpGet: { path: "live?full=1", port: 80 } },
      readinessProbe: { grpc: { port: 80 } },
      startupProbe: { httpGet: { path: "/elsewhere", port: 81 } },
    };
    const pods = [{ metadata: {}, spec: { containers: [container] } }];
    assert.deepEqual(probePathsOf(pods, "http"), ["/grpc.health.v1.Health/Check", "/live"]);
  });
});

describe("MeshedNamespace and AccessPolicy", () => {
  let mocks;
  const fresh = (isPreview = false) => pulumi.runtime.setMocks((mocks = linkerdMocks()), "project", "stack", isPreview);
  const declared = async () => (await mocks.settled(), mocks.resources.filter(({ type }) => /^kubernetes:/.test(type)));
  const valueOf = (output) => new Promise((resolve) => output.apply(resolve));
  beforeEach(() => fresh());
  after(() => fresh());

  for (const [args, expected] of [
    [{ allow: undefined }, /allow: is required/],
    [{ allow: [{}] }, /allow\[0\]: names no caller/],
    [{ allow: [{ paths: ["/a"] }] }, /names no caller/],
    [{ allow: [{ serviceAcount: "web" }] }, /Did you mean "serviceAccount"/],
    [{ allow: [{ serviceAccount: "shop/web" }] }, /give its namespace in namespace/],
    [{ allow: [{ anyone: true, namespace: "shop" }] }, /anyone: would let in more/],
    [{ allow: [{ networks: ["10.0.0.0/33"] }] }, /use a network such as/],
    [{ allow: [{ networks: [] }] }, /networks: /],
    [{ allow: [{ anyone: true, paths: ["/api/*"] }] }, /no wildcard/],
    [{ allow: [{ anyone: true, paths: [] }] }, /paths: /],
    [{ port: "70000" }, /port: "70000" is not valid/],
    [{ podSelector: { matchLabels: { app: "cart" } } }, /podSelector.matchLabels: /],
    [{ ...WITH_PATHS, protocol: "opaque" }, /hides each request's path/],
  ])
    it(`refuse ${JSON.stringify(args)}`, () =>
      assert.throws(() => new AccessPolicy("cart", { ...CART, ...args }), expected));

  it("refuse a name that is no namespace's, and kube-system", async () => {
    assert.throws(() => new MeshedNamespace("My Shop"), /namespace: "My Shop" is not valid/);
    new MeshedNamespace("kube-system", { create: false });
    await assert.rejects(mocks.settled(), /kube-system: is exempt/);
  });

  it("annotate a new namespace, and let viz read the metrics under Deny alone", async () => {
    const shop = new MeshedNamespace("shop", { defaultPolicy: InboundPolicy.Deny });
    new MeshedNamespace("old", { create: false });
    assert.equal(await valueOf(shop.name), "shop");
    const resources = await declared();
    const annotations = (type) => resources.find((one) => one.type.endsWith(type)).inputs.metadata.annotations;
    assert.equal(annotations(":Namespace")["config.linkerd.io/default-inbound-policy"], "deny");
    assert.equal(annotations(":NamespacePatch")["linkerd.io/inject"], "enabled");
    const servers = resources.filter(({ inputs }) => inputs.kind === "Server");
    assert.deepEqual(
      servers.map(({ inputs }) => `${inputs.metadata.namespace} ${inputs.spec.port}`),
      ["shop linkerd-admin"],
    );
  });

  it("take a database's port for opaque, and a number as a number", async () => {
    new AccessPolicy("db", { ...CART, port: "5432" });
    const { spec } = (await declared()).find(({ inputs }) => inputs.kind === "Server").inputs;
    assert.deepEqual([spec.port, spec.proxyProtocol], [5432, "opaque"]);
  });

  it("give the same objects for Outputs, at any depth, as for plain values", async () => {
    const result = async (args) => {
      await fresh();
      new AccessPolicy("cart", args);
      return Object.fromEntries((await declared()).map(({ name, inputs }) => [name, inputs.spec]));
    };
    const each = (value, wrap) => Object.fromEntries(Object.entries(value).map(([key, item]) => [key, wrap(item)]));
    const expected = await result(WITH_PATHS);
    assert.deepEqual(await result(each(WITH_PATHS, pulumi.output)), expected);
    assert.deepEqual(await result({ ...WITH_PATHS, allow: [each(WITH_PATHS.allow[0], pulumi.secret)] }), expected);
  });

  it("preview while any arg is unknown", async () => {
    for (const key of Object.keys(WITH_PATHS)) {
      await fresh(true);
      new AccessPolicy("cart", { ...WITH_PATHS, [key]: pulumi.output(pulumi.unknown) });
      new MeshedNamespace("shop", {
        namespace: pulumi.output(pulumi.unknown),
        defaultPolicy: pulumi.output(pulumi.unknown),
      });
      assert.ok(
        (await declared()).some(({ type }) => type.endsWith(":Server")),
        key,
      );
    }
  });

  it("go into an export, with the Server's real port", async () => {
    const provider = new k8s.Provider("files");
    const collected = collectObjects(provider);
    const { name } = new MeshedNamespace("shop", {}, { provider });
    new AccessPolicy("cart", { ...WITH_PATHS, namespace: name }, { provider });
    assert.deepEqual(await declared(), []);
    const objects = (
      await Promise.all((await Promise.all(collected)).map((one) => valueOf(pulumi.output(one))))
    ).flat();
    assert.deepEqual([...new Set(objects.map(({ kind }) => kind))].sort(), [
      "AuthorizationPolicy",
      "HTTPRoute",
      "MeshTLSAuthentication",
      "Namespace",
      "NetworkAuthentication",
      "Server",
    ]);
    assert.equal(objects.find(({ kind }) => kind === "Server").spec.port, "http");
  });
});
