import assert from "node:assert/strict";
import { applyOverlay } from "../../../core/overlay/apply";
import { assertRefused, configMap, deployment, object, secret, service } from "../../support/manifests";

const ids = (objects) => objects.map(({ metadata }) => [metadata.namespace, metadata.name].filter(Boolean).join("/"));
const uses = (name, more = {}) => ({ envFrom: [{ configMapRef: { name, ...more } }] });
const removal = (kind, name, namespace?) => ({ apiVersion: "v1", kind, name, ...(namespace && { namespace }) });

describe("applyOverlay", () => {
  it("prefixes base and environment resources alike, once, and leaves its arguments alone", () => {
    const base = [configMap("conf"), configMap("dev-conf")];
    const overlay = { namePrefix: "dev-", resources: [deployment("app", uses("conf"))] };
    const before = structuredClone({ base, overlay });
    assert.deepEqual(applyOverlay(base, overlay), [
      configMap("dev-conf"),
      configMap("dev-dev-conf"),
      deployment("dev-app", uses("dev-conf")),
    ]);
    assert.deepEqual({ base, overlay }, before);
  });

  it("renames a reference once when two places share one JavaScript object", () => {
    const shared = uses("a");
    const app = deployment("app", shared, { initContainers: [{ name: "init", ...shared }] });
    const pod = applyOverlay([configMap("a"), configMap("x-a"), app], { namePrefix: "x-" })[2].spec.template.spec;
    assert.deepEqual([pod.containers[0].envFrom, pod.initContainers[0].envFrom], Array(2).fill(uses("x-a").envFrom));
  });

  it("never renames or moves Linkerd's objects, kube-system or what is in it", () => {
    const pinned = [
      object("v1", "Namespace", "kube-system"),
      object("v1", "Namespace", "linkerd"),
      configMap("kube-system/coredns-custom"),
      secret("mesh/linkerd-identity-issuer"),
      service("mesh/linkerd-proxy-injector"),
      object(
        "admissionregistration.k8s.io/v1",
        "MutatingWebhookConfiguration",
        "linkerd-proxy-injector-webhook-config",
      ),
      object("rbac.authorization.k8s.io/v1", "ClusterRole", "linkerd-mesh-identity"),
      object("v1", "Service", "viz/tap", { metadata: { labels: { "linkerd.io/extension": "viz" } } }),
    ];
    const result = applyOverlay([...pinned, service("mesh/linkerd-fan-club")], { namePrefix: "d-", namespace: "demo" });
    assert.deepEqual(result, [...pinned, service("demo/d-linkerd-fan-club")]);
  });

  it("keeps an environment's labels off kube-system", () => {
    const namespaces = ["kube-system", "shop"].map((name) => object("v1", "Namespace", name));
    const labelled = applyOverlay(namespaces, { labels: [{ pairs: { env: "dev" } }] });
    assert.deepEqual(
      labelled.map(({ metadata }) => metadata.labels),
      [undefined, { env: "dev" }],
    );
  });

  it("gives no selector to a Service that has none", () => {
    const external = object("v1", "Service", "db", { spec: { ports: [{ port: 5432 }] } });
    const [result] = applyOverlay([external], { labels: [{ pairs: { env: "dev" }, includeSelectors: true }] });
    assert.deepEqual(result.spec, external.spec);
  });

  it("takes a custom kind's scope from its definition or from the overlay", () => {
    const spec = { group: "example.test", scope: "Cluster", names: { kind: "Tenant" } };
    const definition = object("apiextensions.k8s.io/v1", "CustomResourceDefinition", "tenants.example.test", { spec });
    const custom = ["Tenant", "Region", "Widget"].map((kind) => object("example.test/v1", kind, "a"));
    const result = applyOverlay([definition, ...custom], {
      namespace: "demo",
      clusterScopedKinds: ["Region.example.test"],
    });
    assert.deepEqual(ids(result), ["tenants.example.test", "a", "a", "demo/a"]);
  });

  it("removes the only object of a name without being told its namespace", () => {
    assert.deepEqual(applyOverlay([configMap("shop/conf")], { remove: [removal("ConfigMap", "conf")] }), []);
  });

  it("lets an optional reference outlive its target", () => {
    const app = deployment("app", uses("conf", { optional: true }));
    assert.deepEqual(applyOverlay([configMap("conf"), app], { remove: [removal("ConfigMap", "conf")] }), [app]);
  });

  it("warns about each image override that matches nothing", () => {
    const warnings = [];
    const images = ["example.test/app", "app"].map((name) => ({ name, newTag: "2" }));
    applyOverlay([deployment("app")], { images }, { warn: (message) => warnings.push(message) });
    assert.equal(warnings.length, 1);
    assert.match(warnings[0], /"app" matches nothing/);
  });

  describe("refuses", () => {
    it("every fault at once, naming the objects", () => {
      const base = [configMap("conf"), configMap("default/conf"), secret("key"), service("s".repeat(62))];
      const overlay = {
        namePrefix: "dev-",
        resources: [deployment("app", { envFrom: [{ secretRef: { name: "key" } }] })],
        remove: [removal("Secret", "key"), removal("ConfigMap", "cnof")],
      };
      assertRefused(
        () => applyOverlay(base, overlay),
        /^ConfigMap default\/conf: is declared twice/,
        /^remove\[1\]: ConfigMap cnof of v1 matches nothing. Did you mean ConfigMap conf/,
        /^namePrefix: Service s+ would be named "dev-s+".* 66 characters.* 63/,
        /^remove\[0\]: Deployment app refers to Secret key/,
      );
    });

    it("a removal that could mean several objects, or names the wrong namespace", () => {
      const remove = [removal("ConfigMap", "conf"), removal("ConfigMap", "conf", "south")];
      assertRefused(
        () => applyOverlay([configMap("east/conf"), configMap("west/conf")], { remove }),
        /matches several objects. Set namespace to one of: east, west/,
        /south\/conf matches nothing/,
      );
    });

    it("a name by the rule of its own kind", () => {
      const role = object("rbac.authorization.k8s.io/v1", "Role", "system:reader");
      assertRefused(
        () => applyOverlay([role, configMap("a"), service("a")], { namePrefix: "1-" }),
        /Service a .*"1-a"/,
      );
      assertRefused(
        () => applyOverlay([role, configMap("a")], { namePrefix: "a", nameSuffix: "_" }),
        /^nameSuffix: ConfigMap a/,
      );
    });

    it("two objects that the namespace makes one", () => {
      assertRefused(
        () => applyOverlay([configMap("east/conf"), configMap("west/conf")], { namespace: "demo" }),
        /^ConfigMap west\/conf: .*ConfigMap east\/conf both become ConfigMap demo\/conf/,
      );
    });

    it("moving an object away from a fixed one that it needs", () => {
      const base = [configMap("linkerd/linkerd-config"), deployment("linkerd/app", uses("linkerd-config"))];
      assertRefused(
        () => applyOverlay(base, { namespace: "demo" }),
        /Deployment linkerd\/app .* only one of the two can move/,
      );
    });

    it("malformed input, by path", () => {
      const overlay = { nameprefix: "a-", images: [{ name: "app", newTag: 1.1 }], resources: [{ kind: "Service" }] };
      assertRefused(
        () => applyOverlay([null], overlay),
        /^manifests\[0\]: is not a Kubernetes object/,
        /^images\[0\].newTag: 1.1 is not valid: .*Put the tag in quotes/,
        /^nameprefix: unknown key. Did you mean "namePrefix"/,
        /^resources\[0\]: apiVersion: is required/,
        /^resources\[0\]: metadata: is required/,
      );
    });
  });
});
