import assert from "node:assert/strict";
import * as k8s from "@pulumi/kubernetes";
import * as pulumi from "@pulumi/pulumi";
import { arrivalOf } from "../../components/scope/arrival";
import { meshFields } from "../../core/args/fields";
import { withStandIns, UNKNOWN } from "../../core/args/stand-ins";
import * as linkerd from "../../index";
import { linkerdMocks } from "../../testing";
import * as pki from "../support/pki";

const later = (value) => pulumi.output(new Promise((resolve) => setTimeout(resolve, 20, value)));
const unknown = () => pulumi.output(pulumi.unknown);

describe("args that arrive late", () => {
  let mocks, raw;
  async function use(isPreview = false) {
    raw = [];
    mocks = linkerdMocks({ newResource: (args) => (raw.push(args), { id: args.name, state: args.inputs }) });
    await pulumi.runtime.setMocks(mocks, "project", "stack", isPreview);
  }
  const find = (kind) => mocks.resources.filter(({ type }) => type.endsWith(`:${kind}`)).map(({ inputs }) => inputs);
  beforeEach(() => use());
  after(() => use());

  it("are refused before any object, once, and without quoting a secret", async () => {
    new linkerd.Mesh("mesh", { trustDomain: pulumi.secret(later("Top Secret")), issuer: { validityHours: later(0) } });
    await assert.rejects(mocks.settled(), /trustDomain: .*\n.*issuer.validityHours: 0 is not valid/);
    new linkerd.Mesh("other", { trustDomain: pulumi.secret(later("Top Secret")) });
    await assert.rejects(mocks.settled(), /trustDomain: \[secret\] is not valid/);
    await mocks.settled();
    assert.deepEqual(
      mocks.resources.map(({ name }) => name),
      ["mesh", "other"],
    );
  });

  it("do not hold up the refusal of a plain mistake, or cause one by their stand-in", async () => {
    assert.throws(() => new linkerd.Mesh("a", { namespace: later("mesh"), highAvailabilty: true }), /Did you mean/);
    const controlPlane = { values: { identityTrustDomain: "example.test" } };
    new linkerd.Mesh("b", {
      trustDomain: later("example.test"),
      controlPlane,
      issuer: { validityHours: later(20_000), earlyRenewalHours: 9000 },
    });
    await mocks.settled();
  });

  it("are refused if an update does not know them, or if they hold themselves", async () => {
    new linkerd.Mesh("a", { namespace: unknown() });
    await assert.rejects(mocks.settled(), /namespace: is not known in this update.*--target/);
    const loop = {};
    const promise = Promise.resolve(loop);
    loop.again = promise;
    await assert.rejects(arrivalOf("Test", { values: promise }, meshFields), /nested more than 32 deep/);
  });

  it("hold up what depends on the component until its children exist", async () => {
    const mesh = new linkerd.Mesh("mesh", { namespace: later("mesh") });
    new k8s.core.v1.Pod("app", {}, { dependsOn: mesh });
    await mocks.settled();
    assert.equal(mocks.resources.at(-1).name, "app");
  });

  it("stay secret in every input and output that follows from them", async () => {
    const hidden = pulumi.secret("hunter2");
    const values = { podAnnotations: { token: hidden }, commonLabels: { cost: hidden } };
    const charts = pulumi.interpolate`https://user:${hidden}@charts.example.test`;
    const webhooks = { proxyInjector: { objectSelector: { matchLabels: { team: hidden } } } };
    const mesh = new linkerd.Mesh("mesh", { trustDomain: hidden, webhooks, controlPlane: { charts, values } });
    const manifests = [{ apiVersion: "v1", kind: "ConfigMap", metadata: { name: "a" }, data: { token: hidden } }];
    new linkerd.Overlay("apps", { manifests });
    await mocks.settled();
    const clear = JSON.stringify(raw, (_, value) => (pulumi.runtime.isRpcSecret(value) ? "hidden" : value));
    assert.doesNotMatch(clear, /hunter2/);
    assert.ok(await pulumi.isSecret(mesh.helmValues));
    for (const kind of ["Secret", "ConfigMap", "MutatingWebhookConfiguration", "ValidatingWebhookConfiguration"])
      assert.ok(
        find(kind).some(({ metadata }) => metadata.labels?.cost === "hunter2"),
        kind,
      );
  });

  it("are refused as secrets by an export, which would publish them", async () => {
    const provider = new k8s.Provider("offline", { kubeconfig: "{}" });
    linkerd.collectObjects(provider);
    new linkerd.Mesh("mesh", { controlPlane: { values: { license: pulumi.secret("hunter2") } } }, { provider });
    await assert.rejects(mocks.settled(), /controlPlane.values: holds a secret.*into Git in clear.*pulumi.unsecret/);
  });

  it("are checked by FluxExport once they are known", async () => {
    const manifests = [{ apiVersion: "v1", kind: "Secret", metadata: { name: "a" } }];
    const images = later([{ name: "app", newTag: later("2") }]);
    const { omittedSecrets } = new linkerd.FluxExport("flux", { directory: later("out"), images, manifests });
    assert.match(await omittedSecrets.promise(), /kind: Secret/);
    new linkerd.FluxExport("bad", { directory: later(""), manifests });
    await assert.rejects(mocks.settled(), /FluxExport "bad"[^]*directory/);
  });

  it("leave only an unknown image and failure policy unknown in a preview", async () => {
    await use(true);
    const spec = {
      containers: [
        { name: "a", image: "shop:1" },
        { name: "b", image: "cache:1" },
      ],
    };
    const manifests = [{ apiVersion: "v1", kind: "Pod", metadata: { name: "web" }, spec }];
    new linkerd.Overlay("apps", { manifests, images: [{ name: "shop", digest: unknown() }] });
    new linkerd.Mesh("mesh", { highAvailability: unknown(), webhooks: { spValidator: { failurePolicy: "Ignore" } } });
    await mocks.settled();
    assert.deepEqual(
      find("Pod")[0].spec.containers.map(({ image }) => typeof image === "string" && image),
      [false, "cache:1"],
    );
    const policies = [...find("MutatingWebhookConfiguration"), ...find("ValidatingWebhookConfiguration")].map(
      ({ webhooks }) => webhooks[0].failurePolicy,
    );
    assert.deepEqual(
      policies.filter((policy) => typeof policy === "string"),
      ["Ignore"],
    );
  });

  it("stand at their last value while unknown, and at a default or placeholder the first time", () => {
    const args = { namespace: UNKNOWN, controlPlane: { values: { a: UNKNOWN, list: [1, UNKNOWN], known: 2 } } };
    const last = { namespace: "mesh", controlPlane: { values: { a: true, list: [3], known: 1 } } };
    assert.deepEqual(withStandIns(meshFields, args, last), {
      args: { namespace: "mesh", controlPlane: { values: { a: true, list: [3], known: 2 } } },
      unknown: ["namespace", "controlPlane.values.a", "controlPlane.values.list"],
    });
    assert.deepEqual(withStandIns(meshFields, args, undefined).args, {
      namespace: "not-known-yet",
      controlPlane: { values: { known: 2 } },
    });
  });

  for (const [title, make] of Object.entries({
    "a root with another's key": async () => {
      const [one, other] = await Promise.all([pki.root(), pki.root()]);
      return { trustAnchors: { authorities: { own: { certPem: one.certPem, privateKeyPem: other.privateKeyPem } } } };
    },
    "a root that is no PEM": async () => ({
      trustAnchors: { authorities: { own: { certPem: later("x"), privateKeyPem: later("y") } } },
    }),
    "an issuer that is no PEM": async () => ({
      trustAnchors: { authorities: { own: pki.pems(await pki.root()) } },
      issuer: { certPem: later("x"), privateKeyPem: later("y") },
    }),
  })) {
    it(`make the mocks reject once, and list no object, for ${title}`, async () => {
      new linkerd.Mesh("mesh", await make());
      await assert.rejects(mocks.settled(), linkerd.InputError);
      assert.deepEqual(
        mocks.resources.filter(({ type }) => type.startsWith("kubernetes:")),
        [],
      );
      await mocks.settled();
    });
  }
});
