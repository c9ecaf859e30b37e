import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { ROOT } from "../../sandbox/paths";

/** In a process of its own, so that the entry is there before anything reads the catalogue. */
const PROGRAM = `
  require("./dist/core/linkerd/catalogue").WEBHOOKS.push({
    id: "fourth",
    shortName: "fourth",
    kind: "ValidatingWebhookConfiguration",
    configuration: "linkerd-fourth-webhook-config",
    service: "linkerd-fourth",
    deployment: "linkerd-destination",
    chart: "linkerd-control-plane",
    valuesKey: "fourthValidator",
    rules: () => [{ operations: ["CREATE"], apiGroups: ["example.test"], apiVersions: ["v1"], resources: ["things"] }],
  });
  const pulumi = require("@pulumi/pulumi");
  const mocks = require("./dist/testing").linkerdMocks();
  pulumi.runtime.setMocks(mocks).then(async () => {
    const { expiries } = new (require("./dist").Mesh)("mesh", { webhooks: { fourth: { timeoutSeconds: 7 } } });
    await mocks.settled();
    expiries.apply((expiries) => console.log(JSON.stringify({ expiries, resources: mocks.resources })));
  });`;

describe("a fourth entry in the webhook catalogue", () => {
  it("is all that a webhook needs for its args, certificate, Secret, configuration and chart values", () => {
    const { expiries, resources } = JSON.parse(execFileSync(process.execPath, ["-e", PROGRAM], { cwd: ROOT }));
    const inputs = (name, type = "") => resources.find((one) => one.name === name && one.type.endsWith(type)).inputs;

    const [entry] = inputs("mesh-webhooks-fourth").webhooks;
    assert.deepEqual([entry.timeoutSeconds, entry.rules[0].resources], [7, ["things"]]);
    assert.deepEqual(inputs("mesh-serving-fourth-initial-request").dnsNames, ["linkerd-fourth.linkerd.svc"]);
    assert.equal(inputs("mesh-serving-fourth-data").metadata.name, "linkerd-fourth-k8s-tls");
    const { values, postRenderer } = inputs("mesh-control-plane", "Chart");
    assert.equal(values.fourthValidator.externalSecret, true);
    assert.ok(postRenderer.args.includes("linkerd-fourth-webhook-config"));
    assert.ok(expiries["webhookCertificates.fourth"]);
  });
});
