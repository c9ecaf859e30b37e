import assert from "node:assert/strict";
import { createHash, generateKeyPairSync, randomUUID } from "node:crypto";
import { parse } from "yaml";
import { asPatch } from "../../../core/export/patches";
import { renderExport } from "../../../core/export/render";
import { assertRefused, configMap, deployment, object, secret } from "../../support/manifests";

const render = (manifests, more = {}, previous?) =>
  renderExport({ stack: "p/s", path: "exports/s", manifests, ...more }, previous);
const webhook = (name) => object("admissionregistration.k8s.io/v1", "MutatingWebhookConfiguration", name);
const namespace = (name, labels) => object("v1", "Namespace", name, { metadata: { labels } });

describe("an export's layout", () => {
  it("puts webhooks after their backends, and workloads after the injector", () => {
    const manifests = [
      webhook("guard"),
      deployment("shop/app"),
      webhook("linkerd-proxy-injector-webhook-config"),
      configMap("mesh/extra"),
      namespace("mesh", { "linkerd.io/control-plane-ns": "mesh" }),
    ];
    const { files } = render(manifests);
    const listed = (folder) => parse(files.get(`${folder}kustomization.yaml`)).resources;
    assert.deepEqual(
      listed("flux/")
        .map((file) => file.replace(".yaml", ""))
        .flatMap((stage) => listed(`${stage}/`).map((file) => `${stage}/${file.replace(/\.admission.*io/, "")}`)),
      [
        "mesh/configmap_mesh_extra.yaml",
        "mesh/namespace_mesh.yaml",
        "mesh-webhooks/mutatingwebhookconfiguration_linkerd-proxy-injector-webhook-config.yaml",
        "workloads/deployment.apps_shop_app.yaml",
        "workload-webhooks/mutatingwebhookconfiguration_guard.yaml",
      ],
    );
    assert.deepEqual(render(manifests.toReversed()).files, files);
  });

  it("gives awkward names distinct, portable files", () => {
    const names = ["a:b", "a-b", "A-B", "../a", "x".repeat(253), `${"x".repeat(252)}y`];
    const roles = names.map((name) => ({
      apiVersion: "rbac.authorization.k8s.io/v1",
      kind: "Role",
      metadata: { name },
    }));
    const paths = render(roles).record.files.filter((path) => path.includes("role"));
    assert.equal(paths.length, names.length);
    for (const path of paths) assert.match(path, /^workloads\/[a-z0-9._-]{1,140}$/);
  });

  it("keeps an emptied folder, so that Flux can prune what was in it", () => {
    const { files } = render([], {}, render([configMap("a")]));
    assert.deepEqual(parse(files.get("workloads/kustomization.yaml")).resources, []);
  });

  it("writes kube-system once, as a patch", () => {
    const { files } = render([namespace("kube-system", { a: "1" }), asPatch(namespace("kube-system", { b: "2" }))]);
    assert.deepEqual(parse(files.get("mesh/namespace_kube-system.yaml")).metadata, {
      name: "kube-system",
      labels: { a: "1", b: "2" },
      annotations: { "kustomize.toolkit.fluxcd.io/prune": "disabled", "kustomize.toolkit.fluxcd.io/ssa": "merge" },
    });
  });

  it("refuses two objects of one name", () => {
    assertRefused(() => render([configMap("a"), configMap("a")]), /^ConfigMap a: is declared twice/);
  });
});

describe("an export's Secrets", () => {
  const key = generateKeyPairSync("ec", { namedCurve: "P-256" }).privateKey.export({ type: "sec1", format: "pem" });
  // Like SOPS, it never gives the same text twice.
  const encryption = { recipients: ["a", "b"], sealKey: "seal", encrypt: () => randomUUID() };
  const file = "workloads/secret_a.yaml";

  it("are left out without recipients", () => {
    const { files, omittedSecrets } = render([secret("a", { key }), configMap("b")]);
    assert.deepEqual(omittedSecrets, [secret("a", { key })]);
    assert.doesNotMatch([...files].join(), /secret|PRIVATE/i);
  });

  it("do not vanish from an export when its recipients do", () => {
    const first = render([secret("a")], { encryption });
    assertRefused(() => render([secret("a")], {}, first), /^workloads\/secret_a.yaml: .*Flux would delete a Secret/);
  });

  it("are encrypted again only when the Secret, the recipients or the file changed", () => {
    const first = render([secret("a")], { encryption });
    const keeps = (manifest, change = {}, previous = first) =>
      render([manifest], { encryption: { ...encryption, ...change } }, previous).files.get(file) ===
      previous.files.get(file);
    assert.equal(keeps(secret("a"), { recipients: ["b", "a"] }), true);
    assert.equal(keeps(secret("a", { token: "new" })), false);
    assert.equal(keeps(secret("a"), { recipients: ["a"] }), false);
    assert.equal(keeps(secret("a"), {}, { ...first, files: new Map([[file, "edited"]]) }), false);
  });

  it("have seals that cannot be made without the stack's key", () => {
    const encrypt = (text) => createHash("sha256").update(text).digest("hex");
    const seal = (sealKey) =>
      render([secret("a")], { encryption: { ...encryption, encrypt, sealKey } }).record.seals[file];
    assert.equal(seal("one"), seal("one"));
    assert.notEqual(seal("one"), seal("two"));
  });

  it("lose kubectl's copy of their data", () => {
    const annotations = { "kubectl.kubernetes.io/last-applied-configuration": "hunter2" };
    const { files } = render([object("v1", "Secret", "a", { metadata: { annotations } })], {
      encryption: { ...encryption, encrypt: String },
    });
    assert.doesNotMatch(files.get(file), /hunter2/);
  });

  it("are the only place for a private key", () => {
    const manifests = [
      configMap("plain", { values: JSON.stringify({ key }) }),
      configMap("encoded", { key: Buffer.from(key).toString("base64") }),
      object("v1", "Secret", "annotated", { metadata: { annotations: { key } } }),
      configMap("about-keys", { help: "Starts with -----BEGIN PRIVATE KEY-----." }),
    ];
    assertRefused(
      () => render(manifests, { encryption }),
      /^ConfigMap plain: holds a private key/,
      /encoded/,
      /annotated/,
    );
  });
});

describe("an export's image markers", () => {
  const images = [{ name: "app", newName: "example.test/app", policy: "flux-system:app" }];
  const app = (name, tag) => deployment(name, { image: `example.test/app:${tag}` });
  const marked = ({ files }) =>
    [
      ...[...files.values()]
        .join("")
        .matchAll(/image: example.test\/app:(\S+) # \{"\$imagepolicy": "flux-system:app"\}\n/g),
    ].map(([, tag]) => tag);
  const raise = (exported, tag) => ({
    ...exported,
    files: new Map([...exported.files].map(([path, text]) => [path, text.replace(/app:\d+ #/, `app:${tag} #`)])),
  });

  it("are on the images that have a policy", () => {
    const exported = render([app("a", 1), deployment("b", { image: "other:1" })], { images });
    assert.deepEqual(marked(exported), ["1"]);
    assert.doesNotMatch(exported.files.get("workloads/deployment.apps_b.yaml"), /#/);
  });

  it("are on an image whose newTag has a digest", () => {
    const newTag = `2@sha256:${"ab".repeat(32)}`;
    assert.deepEqual(marked(render([app("a", newTag)], { images: [{ ...images[0], newTag }] })), [newTag]);
  });

  it("keep Flux's tag through later exports, also for a new workload", () => {
    const second = render([app("a", 1)], { images }, raise(render([app("a", 1)], { images }), 5));
    assert.deepEqual(marked(second), ["5"]);
    assert.deepEqual(marked(render([app("a", 1), app("b", 1)], { images }, second)), ["5", "5"]);
  });

  it("keep Flux's tag when it is one that another workload had", () => {
    const apps = [app("a", 1), app("b", 2)];
    const first = render(apps, { images });
    assert.deepEqual(marked(render(apps, { images }, first)), ["1", "2"]);
    assert.deepEqual(marked(render(apps, { images }, raise(first, 2))), ["2", "2"]);
  });

  it("give way to a change in the stack", () => {
    const changed = render([app("a", 3)], { images }, raise(render([app("a", 1)], { images }), 5));
    assert.deepEqual(marked(changed), ["3"]);
    assert.deepEqual(marked(render([app("a", 3)], { images }, changed)), ["3"]);
  });
});
