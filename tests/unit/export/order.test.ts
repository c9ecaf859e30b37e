import assert from "node:assert/strict";
import fc from "fast-check";
import { parse } from "yaml";
import { withDefaults } from "../../../core/args/defaults";
import { STAGE_ANNOTATION } from "../../../core/export/layout";
import { PROTECTED_ANNOTATION } from "../../../core/export/patches";
import { renderExport } from "../../../core/export/render";
import { WEBHOOKS } from "../../../core/linkerd/catalogue";
import { webhookConfiguration } from "../../../core/linkerd/webhooks";
import { ModelCluster } from "../../support/flux/model";
import { HELD_UP } from "../../support/flux/recorded";
import { assertRefused, object } from "../../support/manifests";

const render = (manifests, previous?, more = {}) =>
  renderExport({ stack: "p/s", path: "export", manifests, ...more }, previous);
const staged = (stage, apiVersion, kind, name, more = {}) =>
  object(apiVersion, kind, name, { ...more, metadata: { annotations: { [STAGE_ANNOTATION]: stage } } });
const crd = (stage, kind) =>
  staged(stage, "apiextensions.k8s.io/v1", "CustomResourceDefinition", kind.toLowerCase(), {
    spec: { names: { kind } },
  });
const webhooks = (highAvailability) =>
  WEBHOOKS.map((one) => webhookConfiguration(one, withDefaults({ highAvailability })));

const NAMESPACE = object("v1", "Namespace", "linkerd", {
  metadata: { labels: { "linkerd.io/control-plane-ns": "linkerd" } },
});
const SERVERS = ["proxy-injector", "destination"].map((name) =>
  object("apps/v1", "Deployment", `linkerd/linkerd-${name}`),
);
const LINK = staged("links", "multicluster.linkerd.io/v1alpha3", "Link", "linkerd-multicluster/west");
const PARTS = [
  NAMESPACE,
  crd("mesh", "Server"),
  staged("cni", "v1", "Namespace", "linkerd-cni"),
  staged("mesh", "v1", "Namespace", "linkerd-multicluster"),
  crd("extensions", "Link"),
  staged("extensions", "policy.linkerd.io/v1beta3", "Server", "linkerd-multicluster/gateway"),
  staged("extension-webhooks", "apiregistration.k8s.io/v1", "APIService", "tap"),
  LINK,
  staged("alerts", "monitoring.coreos.com/v1", "PrometheusRule", "linkerd/linkerd-alerts"),
  // An overlay's, in the mesh's own namespaces.
  object("policy.linkerd.io/v1beta3", "Server", "linkerd/mine"),
  object("multicluster.linkerd.io/v1alpha3", "Link", "linkerd-multicluster/mine"),
];
const MESH = [...PARTS, ...SERVERS, ...webhooks(true)];

/** `play` gets a cluster, and what applies an export to it in one order that Flux may take. */
function inAnyOrder(play) {
  const check = (draws) => {
    const cluster = new ModelCluster();
    play(cluster, (exported) => cluster.reconcile(exported, (count) => draws.next().value % count));
  };
  fc.assert(fc.property(fc.infiniteStream(fc.nat()), check), { seed: 1, numRuns: 12 });
}

describe("an export under a model of Flux", () => {
  const installed = render(MESH);

  it("is held up by a fault just where the real Flux is", () =>
    inAnyOrder((cluster, apply) => {
      Object.assign(cluster, { canStart: false, kinds: [] });
      assert.deepEqual(apply(installed), HELD_UP["the control plane cannot start"]);
      cluster.canStart = true;
      assert.deepEqual(apply(installed), HELD_UP["there is no Prometheus Operator"]);
    }));

  it("can repair its servers and open its webhooks while they are down", () =>
    inAnyOrder((cluster, apply) => {
      apply(installed);
      cluster.canStart = false;
      cluster.applied.delete("mesh");
      apply(render([...PARTS, ...SERVERS, ...webhooks(false)], installed));
      assert.ok(cluster.applied.has("mesh") && !cluster.isClosed("linkerd-proxy-injector"));
    }));

  it("takes the webhooks away before their servers", () =>
    inAnyOrder((cluster, apply) => {
      apply(installed);
      assert.deepEqual(apply(render([object("v1", "Namespace", "shop")], installed)), []);
      assert.equal(cluster.objects.length, 1);
    }));

  it("waits for servers that another tool installs", () =>
    inAnyOrder((cluster, apply) => {
      const exported = render([NAMESPACE, ...webhooks(true)]);
      assert.deepEqual(apply(exported), ["mesh-webhooks", "servers"]);
      cluster.applied.set("helm", SERVERS);
      assert.deepEqual(apply(exported), []);
    }));

  it("fails the model without its order", () => {
    const files = new Map(installed.files).set(
      "flux/mesh-webhooks.yaml",
      installed.files.get("flux/mesh-webhooks.yaml").replace("export-mesh\n", "export-stages\n"),
    );
    assert.throws(() => new ModelCluster().reconcile({ files }, (count) => count - 1), /pods are refused/);
  });
});

describe("an export's Kustomizations", () => {
  it("delete only webhooks when they are deleted themselves", () => {
    const deleting = [...render(MESH).files].filter(([, text]) => text.includes("deletionPolicy: Delete"));
    assert.deepEqual(
      deleting.map(([file]) => file),
      ["flux/mesh-webhooks.yaml", "flux/extension-webhooks.yaml"],
    );
  });

  it("keep their names when the folder moves", () => {
    const { metadata, spec } = parse(render(MESH, render(MESH), { path: "clusters/prod" }).files.get("flux.yaml"));
    assert.deepEqual([metadata.name, spec.path], ["export-stages", "./clusters/prod/flux"]);
  });

  it("are left out, and no object moves, while the user's own apply an earlier export", () => {
    const file = "mesh/link.multicluster.linkerd.io_linkerd-multicluster_west.yaml";
    const earlier = { record: { stack: "p/s", files: [file], seals: {}, images: {} }, files: new Map([[file, ""]]) };
    assert.deepEqual(render([LINK], earlier).record.files, ["kustomization.yaml", "mesh/kustomization.yaml", file]);
    assert.ok(render([LINK], earlier, { flux: {} }).files.has(file.replace("mesh", "links")));
  });

  it("never prune a mesh that has deletionProtection", () => {
    const roots = object("v1", "ConfigMap", "linkerd/linkerd-identity-trust-roots", {
      metadata: { annotations: { [PROTECTED_ANNOTATION]: "true" } },
    });
    assertRefused(() => render([], render([roots])), /first export once with deletionProtection set to false/);
  });
});
