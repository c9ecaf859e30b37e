// A user's own unit test. It knows the package only by its name, and needs no CLI or cluster.
import assert from "node:assert/strict";
import { createPrivateKey, X509Certificate } from "node:crypto";
import * as linkerd from "@meshwright/linkerd";
import { linkerdMocks } from "@meshwright/linkerd/testing";
import * as k8s from "@pulumi/kubernetes";
import * as pulumi from "@pulumi/pulumi";

describe("a consumer's program with a Mesh", () => {
  const mocks = linkerdMocks();
  const find = (kind: string, name: string) =>
    mocks.resources.find(({ type, inputs }) => type.endsWith(`:${kind}`) && inputs.metadata.name === name)!;
  const decode = (base64: string) => Buffer.from(base64, "base64").toString();

  before(async () => {
    await pulumi.runtime.setMocks(mocks, "platform", "test");
    const provider = new k8s.Provider("cluster", { context: "prod" });
    new linkerd.Mesh("mesh", { highAvailability: true }, { provider });
    await mocks.settled();
  });

  it("fails closed, with kube-system exempt", () => {
    const injector = find("MutatingWebhookConfiguration", "linkerd-proxy-injector-webhook-config");
    assert.equal(injector.inputs.webhooks[0].failurePolicy, "Fail");
    const { labels } = find("NamespacePatch", "kube-system").inputs.metadata;
    assert.equal(labels["config.linkerd.io/admission-webhooks"], "disabled");
  });

  it("gives the injector a certificate that the API server would accept", () => {
    const [{ clientConfig }] = find("MutatingWebhookConfiguration", "linkerd-proxy-injector-webhook-config").inputs
      .webhooks;
    const { data } = find("SecretPatch", "linkerd-proxy-injector-k8s-tls").inputs;
    const certificate = new X509Certificate(decode(data["tls.crt"]));
    assert.ok(certificate.verify(new X509Certificate(decode(clientConfig.caBundle)).publicKey));
    assert.ok(certificate.checkHost("linkerd-proxy-injector.linkerd.svc"));
    assert.ok(certificate.checkPrivateKey(createPrivateKey(decode(data["tls.key"]))));
  });

  it("installs the chart through the given provider", () => {
    const charts = mocks.resources.filter(({ type }) => type === "kubernetes:helm.sh/v4:Chart");
    assert.deepEqual(
      charts.map(({ inputs }) => inputs.name),
      ["linkerd-control-plane"],
    );
    for (const { provider } of charts) assert.match(provider ?? "", /::cluster::/);
  });
});
