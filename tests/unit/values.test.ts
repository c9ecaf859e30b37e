import assert from "node:assert/strict";
import { withDefaults } from "../../core/args/defaults";
import { meshProblems } from "../../core/args/schemas";
import { PLACEHOLDERS } from "../../core/linkerd/chart-objects";
import { chartValues } from "../../core/linkerd/chart-values";
import { extensionValues } from "../../core/linkerd/extensions";
import { nearMisses } from "../../core/linkerd/values/spelling";
import { applyOverlay, parseManifests } from "../../index";
import { environmentOf } from "../../stacks/environment";

describe("a chart value", () => {
  const guesses = (values, own = {}) => nearMisses("linkerd-control-plane", values, own).map(({ guess }) => guess);

  for (const [values, guess] of [
    [{ proxy: { defaultInboundPolcy: "deny" } }, "proxy.defaultInboundPolicy"],
    [{ proxy: { loglevel: "warn" } }, "proxy.logLevel"],
    [{ prxoy: {} }, "proxy"],
    [{ controller_replicas: 2 }, "controllerReplicas"],
    [{ toleration: [] }, "tolerations"],
    [{ identityResources: { cpu: { limits: 1 } } }, "identityResources.cpu.limit"],
    [{ defaultInboundPolicy: "deny" }, "proxy.defaultInboundPolicy"],
    [{ "proxy.logLevel": "warn" }, "proxy.logLevel, as maps inside one another"],
  ])
    it(`${JSON.stringify(values)} is a near miss`, () => assert.deepEqual(guesses(values), [guess]));

  it("passes in a free-form map, and as a vendor's", () => {
    assert.deepEqual(
      guesses({ podLabels: { podLabel: "a" }, nodeSelector: { os: "a" }, license: "a", proxy: { fips: true } }),
      [],
    );
    assert.deepEqual(guesses({ proxy: { pid: 1 } }, { proxy: { pid: 0 } }), []);
    assert.deepEqual(guesses({ licenseSecrt: "a" }, { licenseSecret: "" }), ["licenseSecret"]);
  });

  it("that equals the one in force is no contradiction", () => {
    const multicluster = {
      values: { gateway: { port: 4143 }, proxyOutboundPort: "4140", createNamespaceMetadataJob: true },
    };
    const cni = {
      values: { proxyUID: 2102, proxyGID: -1, iptablesMode: "nft", disableIPv6: true, ignoreInboundPorts: "" },
    };
    const values = {
      proxyInjector: { timeoutSeconds: 10, crtPEM: null },
      identity: { issuer: { tls: { keyPEM: "" } } },
    };
    assert.deepEqual(meshProblems({ controlPlane: { values }, extensions: { multicluster, cni } }), []);
    const other = meshProblems({ extensions: { multicluster: { values: { gateway: { port: 443 } } } } });
    assert.match(other[0].message, /443 contradicts what is set for you \(4143\)/);
  });
});

describe("images.registry", () => {
  const images = { registry: "mirror.test/l5d/", pullSecrets: ["mirror"] };

  it("moves the charts' images and the user's, and adds to the user's pull Secrets", () => {
    const values = { proxy: { image: { name: "vendor.test/fips/proxy-fips" } }, imagePullSecrets: [{ name: "own" }] };
    const settings = withDefaults({ images, controlPlane: { values } });
    const { proxy, controllerImage, imagePullSecrets } = chartValues(settings, PLACEHOLDERS, "");
    assert.deepEqual([proxy.image.name, controllerImage], ["mirror.test/l5d/proxy-fips", "mirror.test/l5d/controller"]);
    assert.deepEqual(imagePullSecrets, [{ name: "own" }, { name: "mirror" }]);
    assert.equal(extensionValues("multicluster", settings).gateway.pauseImage, "mirror.test/l5d/pause:3.2");
    assert.equal(extensionValues("viz", settings).prometheus.image.registry, "mirror.test/l5d");
  });

  it("stands beside the changes by image in a stack's config", () => {
    const environment = environmentOf({ images: { ...images, shop: { newTag: "2" } } }, () => {});
    assert.deepEqual([environment.mesh.images, environment.images], [images, [{ name: "shop", newTag: "2" }]]);
  });
});

describe("a manifest", () => {
  it("with keys that have no value is read as kubectl reads it", () => {
    const text =
      "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: a\n  namespace:\n  annotations:\n  labels:\n    b:\ndata:\n  c:\n";
    const [{ metadata, data }] = applyOverlay(parseManifests(text));
    assert.deepEqual([metadata, data], [{ name: "a", labels: { b: "" } }, { c: "" }]);
  });

  it("that is a kustomization without its apiVersion is called one", () => {
    for (const text of ["resources:\n- a.yaml\n", "kind: Kustomization\n"])
      assert.throws(() => parseManifests(text), /is a kustomization/);
  });
});
