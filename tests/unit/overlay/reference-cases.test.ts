import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { parse, parseAllDocuments } from "yaml";
import { applyOverlay } from "../../../core/overlay/apply";
import { parseManifests } from "../../../core/overlay/read-yaml";
import { assertRefused } from "../../support/manifests";

const root = process.env.REFERENCE_DATA && path.join(process.env.REFERENCE_DATA, "overlays");

function load(name) {
  const read = (file) => fs.readFileSync(path.join(root, name, `${file}.yaml`), "utf8");
  const kustomized = parseAllDocuments(read("expected")).map((document) => document.toJS());
  const of = (kind) => kustomized.find((object) => object.kind === kind);
  return { input: parseManifests(read("input")), overlay: parse(read("overlay")), kustomized, of };
}

describe("applyOverlay on the reference cases (needs REFERENCE_DATA)", () => {
  before(function () {
    if (!root) this.skip();
  });

  const dangling = {
    "07-outside-the-set": /^remove\[0\]: Deployment api refers to ConfigMap dropped at .*configMapRef\.name/,
    "08-same-name-two-namespaces": /^remove\[0\]: Deployment west\/app refers to ConfigMap west\/conf/,
  };

  it("gives Kustomize's output", () => {
    const names = fs.readdirSync(root).filter((name) => /^\d/.test(name) && !dangling[name]);
    assert.ok(names.length >= 7);
    for (const name of names) {
      const { input, overlay, kustomized } = load(name);
      assert.deepEqual(applyOverlay(input, overlay), kustomized, name);
    }
  });

  for (const [name, message] of Object.entries(dangling)) {
    it(`${name}: refuses the dangling reference, and matches once its target was never there`, () => {
      const { input, overlay, kustomized } = load(name);
      assertRefused(() => applyOverlay(input, overlay), message);

      const { remove, ...rest } = overlay;
      const left = input.filter(
        ({ metadata }) => metadata.name !== remove[0].name || metadata.namespace !== remove[0].namespace,
      );
      assert.deepEqual(applyOverlay(left, rest), kustomized);
    });
  }

  it("q1: follows the references that Kustomize misses", () => {
    const { input, overlay, kustomized, of } = load("quirks/q1-missed-references");
    const pod = (kind) => of(kind).spec.template.spec;
    of("Ingress").spec.ingressClassName = "dev-edge";
    pod("ReplicaSet").serviceAccountName = "dev-runner";
    pod("ReplicationController").containers[0].envFrom[0].configMapRef.name = "dev-conf";
    kustomized.find((object) => object.secrets).secrets[0].name = "dev-creds";
    pod("Deployment").volumes[0].csi.nodePublishSecretRef.name = "dev-creds";
    of("HTTPRoute").spec.rules[0].backendRefs[0].name = "dev-far";
    of("CustomResourceDefinition").spec.conversion.webhook.clientConfig.service.name = "dev-convert";
    of("MutatingWebhookConfiguration").metadata.annotations["cert-manager.io/inject-ca-from-secret"] = "web/dev-creds";
    assert.deepEqual(applyOverlay(input, overlay), kustomized);
  });

  it("q2: changes nothing but the objects' own names", () => {
    const { input, overlay } = load("quirks/q2-false-matches");
    const expected = structuredClone(input);
    for (const { kind, metadata } of expected) if (kind !== "APIService") metadata.name = `dev-${metadata.name}`;
    const warnings = [];
    assert.deepEqual(applyOverlay(input, overlay, { warn: (text) => warnings.push(text) }), expected);
    assert.match(warnings.join(), /"example.test\/app" matches nothing/);
  });

  it("q3: leaves kube-system and a ClusterIssuer as they are", () => {
    const { input, overlay } = load("quirks/q3-namespace-renames-kube-system");
    assert.deepEqual(applyOverlay(input, overlay), input);
  });
});
